// The host's timers, sleeps and timeouts beside the software device. The argument names a case.
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <functional>
#include <future>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono;

__global__ void busy(float *cells, int rounds) {
    float value = cells[threadIdx.x];
    for (int i = 0; i < rounds; i++) value = __sinf(value) + 1;
    cells[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

// Slow on the card, and skipped here after its first launch.
__global__ void chain(float *cells) {
    float value = threadIdx.x;
    for (int i = 0; i < 100000; i++) value = value * 0.5f + 1;
    cells[threadIdx.x] = value;
}

__global__ void raise_flag(volatile int *flag) { *flag = 1; }

__global__ void await_flag(volatile int *flag) {
    while (!*flag) continue;
}

static float *cells;

static double seconds_of(timespec time) { return time.tv_sec + time.tv_nsec / 1e9; }

static double reading(clockid_t id) {
    timespec now;
    clock_gettime(id, &now);
    return seconds_of(now);
}

static double now() { return reading(CLOCK_MONOTONIC); }

static double real_now() {
    timespec time;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return seconds_of(time);
}

static void launch_busy(cudaStream_t stream = 0) { busy<<<256, 256, 0, stream>>>(cells, 200); }

static void simulate() { launch_busy(), cudaDeviceSynchronize(); }

static void queue_chains(cudaStream_t stream = 0) {
    for (int i = 0; i < 500; i++) chain<<<1, 32, 0, stream>>>(cells);
}

// ---- Seconds that each timer gives for one kernel ----

static void each_timer() {
    std::pair<const char *, std::function<double()>> timers[] = {
        {"monotonic", now},
        {"raw", [] { return reading(CLOCK_MONOTONIC_RAW); }},
        {"boottime", [] { return reading(CLOCK_BOOTTIME); }},
        {"realtime", [] { return reading(CLOCK_REALTIME); }},
        {"process", [] { return reading(CLOCK_PROCESS_CPUTIME_ID); }},
        {"thread", [] { return reading(CLOCK_THREAD_CPUTIME_ID); }},
        {"clock", [] { return (double)clock() / CLOCKS_PER_SEC; }},
        {"chrono", [] { return duration<double>(system_clock::now().time_since_epoch()).count(); }},
        {"gettimeofday",
         [] {
             timeval time;
             return gettimeofday(&time, NULL), time.tv_sec + time.tv_usec / 1e6;
         }},
        {"timespec_get",
         [] {
             timespec time;
             return timespec_get(&time, TIME_UTC), seconds_of(time);
         }},
        {"getrusage",
         [] {
             rusage use;
             return getrusage(RUSAGE_SELF, &use),
                    use.ru_utime.tv_sec + use.ru_stime.tv_sec +
                        (use.ru_utime.tv_usec + use.ru_stime.tv_usec) / 1e6;
         }},
        {"real", real_now},
    };
    simulate();
    for (auto &timer : timers) {
        double start = timer.second();
        simulate();
        printf("%s %.7f\n", timer.first, timer.second() - start);
    }
    double start = now();
    std::thread(simulate).join();
    printf("joined %.7f\n", now() - start);
    // As OpenMP's threads wait for each other.
    std::atomic<int> turn{0};
    std::thread other([&] {
        cudaGetLastError(), turn = 1;
        while (turn == 1) std::this_thread::yield();
        for (int i = 0; i < 10; i++) simulate();
        turn = 3;
    });
    while (turn == 0) std::this_thread::yield();
    double real = real_now();
    start = now();
    cudaGetLastError(), turn = 2;
    while (turn == 2) continue;
    printf("spun %.7f\n", (now() - start) / (real_now() - real));
    other.join();
    std::promise<void> called;
    start = now();
    launch_busy();
    cudaLaunchHostFunc(
        0, [](void *promise) { ((std::promise<void> *)promise)->set_value(); }, &called);
    called.get_future().wait();
    printf("called_back %.7f\n", now() - start);
    cudaDeviceSynchronize();

    cudaEvent_t from, to;
    float milliseconds;
    cudaEventCreate(&from), cudaEventCreate(&to);
    cudaEventRecord(from), launch_busy(), cudaEventRecord(to), cudaEventSynchronize(to);
    cudaEventElapsedTime(&milliseconds, from, to);
    printf("events %.7f\n", milliseconds / 1e3);
}

// ---- The program's own work takes the time that it takes ----

static void work_for(double seconds) {
    timespec time;
    auto used = [&] {
        return syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time), seconds_of(time);
    };
    for (double start = used(); used() < start + seconds;) continue;
}

static void host_work() {
    double start = now();
    launch_busy(), work_for(0.02), cudaDeviceSynchronize();
    printf("long %.7f\n", now() - start);
    start = now();
    for (int i = 0; i < 100; i++) cudaDeviceSynchronize(), work_for(0.0002);
    printf("habit %.7f\n", now() - start);
    start = now();
    work_for(0.00002);
    printf("timed %.7f\n", now() - start);
    start = now();
    cudaLaunchHostFunc(
        0, [](void *) { work_for(0.02); }, NULL),
        cudaDeviceSynchronize();
    printf("function %.7f\n", now() - start);
    clock_t ticks = clock();
    std::thread(work_for, 0.02).join();
    printf("other_thread %.7f\n", (double)(clock() - ticks) / CLOCKS_PER_SEC);
}

// ---- Waits of 10 ms, by the clock and really ----

static timespec soon(clockid_t id) {
    timespec time;
    clock_gettime(id, &time);
    time.tv_nsec += 10000000;
    return {time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

static void each_wait(const char *when) {
    static std::timed_mutex held;
    static std::shared_timed_mutex shared;
    static pthread_t sleeper = [] {
        std::promise<void> locked;
        std::thread thread([&] { held.lock(), shared.lock(), locked.set_value(), pause(); });
        pthread_t handle = thread.native_handle();
        return locked.get_future().wait(), new std::thread(std::move(thread)), handle;
    }();
    std::mutex mutex;
    std::unique_lock<std::mutex> lock(mutex);
    std::condition_variable condition;
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    timespec at;
    const milliseconds length(10);
    std::pair<const char *, std::function<void()>> waits[] = {
        {"usleep", [] { usleep(10000); }},
        {"poll", [] { poll(NULL, 0, 10); }},
        {"sleep_for", [&] { std::this_thread::sleep_for(length); }},
        {"clock_nanosleep",
         [&] {
             at = soon(CLOCK_MONOTONIC), clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &at, NULL);
         }},
        {"cond_clockwait", [&] { condition.wait_for(lock, length); }},
        {"cond_timedwait", [&] { condition.wait_until(lock, system_clock::now() + length); }},
        {"mutex_clocklock", [&] { (void)held.try_lock_for(length); }},
        {"mutex_timedlock", [&] { (void)held.try_lock_until(system_clock::now() + length); }},
        {"rwlock", [&] { (void)shared.try_lock_shared_for(length); }},
        {"future_for", [&] { future.wait_for(length); }},
        {"future_until", [&] { future.wait_until(system_clock::now() + length); }},
        {"sem_timedwait", [&] { at = soon(CLOCK_REALTIME), sem_timedwait(&semaphore, &at); }},
        {"timedjoin", [&] { at = soon(CLOCK_REALTIME), pthread_timedjoin_np(sleeper, NULL, &at); }},
        {"timerfd",
         [] {
             int timer = timerfd_create(CLOCK_MONOTONIC, 0);
             itimerspec setting = {{}, soon(CLOCK_MONOTONIC)};
             timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, NULL);
             pollfd expiry = {timer, POLLIN};
             poll(&expiry, 1, -1), close(timer);
         }},
    };
    for (auto &wait : waits) {
        double real = real_now(), start = now();
        wait.second();
        double shown = now() - start;
        printf("%s_%s %.7f %.7f\n", when, wait.first, shown, real_now() - real);
    }
}

static void waits() {
    while (real_now() - now() < 0.1) simulate();
    each_wait("behind");
    // A deadline that is not moved now lies seconds off.
    while (now() - real_now() < 3) queue_chains(), cudaDeviceSynchronize();
    each_wait("ahead");
    fflush(stdout);
    if (fork() == 0) {
        double start = now();
        timespec at = soon(CLOCK_MONOTONIC);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &at, NULL);
        printf("child %.7f 0.01\n", now() - start), fflush(stdout), _exit(0);
    }
    wait(NULL);
}

// ---- No thread, and no signal handler, reads less than another has ----

static std::atomic<long long> highest[3], steps_back, readings;

static void read_each_clock(int = 0) {
    const clockid_t ids[] = {CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_PROCESS_CPUTIME_ID};
    for (int i = 0; i < 3; i++) {
        long long before = highest[i];
        timespec time;
        clock_gettime(ids[i], &time);
        long long ns = time.tv_sec * 1000000000LL + time.tv_nsec;
        steps_back += ns < before, readings++;
        while (before < ns && !highest[i].compare_exchange_weak(before, ns)) continue;
    }
}

static void forwards() {
    std::atomic<bool> done{false};
    std::vector<std::thread> threads;
    for (int i = 0; i < 3; i++)
        threads.emplace_back([&, i] {
            while (!done) read_each_clock(), i ? (void)usleep(100) : (void)0;
        });
    signal(SIGALRM, read_each_clock);
    ualarm(500, 500);
    cudaMalloc(&cells, 4 << 16);
    auto use_device = [] {
        for (int i = 0; i < 3; i++)
            simulate(), read_each_clock(), queue_chains(), read_each_clock();
    };
    std::thread other(use_device);
    use_device(), other.join();
    ualarm(0, 0);
    done = true;
    for (std::thread &thread : threads) thread.join();
    printf("steps_back %lld\nreadings %lld\n", steps_back.load(), readings.load());
}

// ---- Seconds until the host sees the end of the same work, in several ways ----

static void polls() {
    volatile int *flag;
    cudaEvent_t end;
    cudaStream_t stream, other;
    cudaMallocHost((void **)&flag, 4);
    cudaEventCreate(&end);
    cudaStreamCreate(&stream), cudaStreamCreate(&other);
    std::pair<const char *, std::function<void()>> ways[] = {
        {"warm_up", [] { cudaDeviceSynchronize(); }},
        {"wait", [] { cudaDeviceSynchronize(); }},
        {"stream",
         [&] {
             while (cudaStreamQuery(stream) == cudaErrorNotReady) continue;
         }},
        {"event",
         [&] {
             while (cudaEventQuery(end) == cudaErrorNotReady) continue;
         }},
        {"sleepy",
         [&] {
             while (cudaEventQuery(end) == cudaErrorNotReady) usleep(100);
         }},
        {"flag",
         [&] {
             while (!*flag) continue;
         }},
    };
    for (auto &way : ways) {
        *flag = 0;
        double start = now();
        queue_chains(stream), raise_flag<<<1, 1, 0, stream>>>(flag), cudaEventRecord(end, stream);
        way.second();
        printf("%s %.7f\n", way.first, now() - start);
        cudaDeviceSynchronize();
    }
    // The first kernel waits for the host, which waits for the second.
    *flag = 0;
    await_flag<<<1, 1, 0, other>>>(flag), launch_busy(stream), cudaStreamSynchronize(stream);
    printf("still_waiting %d\n", cudaStreamQuery(other) == cudaErrorNotReady);
    *flag = 1;
    cudaDeviceSynchronize();
}

// ---- The host takes managed pages back while another stream is still at work ----

static void taken_back() {
    float *managed;
    cudaStream_t stream, other;
    cudaMallocManaged(&managed, 4096);
    cudaStreamCreate(&stream), cudaStreamCreate(&other);
    for (int i = 0; i < 5; i++) {
        chain<<<1, 32, 0, stream>>>(managed), busy<<<256, 256, 0, other>>>(cells, 1000);
        cudaStreamSynchronize(stream);
        *managed = 0;
    }
}

// ---- A kernel that never ends, and work behind it ----

static void killed() {
    volatile int *flag;
    cudaMallocHost((void **)&flag, 4);
    *flag = 0;
    launch_busy(), await_flag<<<1, 1>>>(flag), cudaMemsetAsync(cells, 0, 4), launch_busy();
    cudaStreamQuery(0);
    usleep(700000);
    raise(SIGKILL);
}

int main(int, char **words) {
    std::string name = words[1];
    if (name == "forwards") return forwards(), 0;
    cudaMalloc(&cells, 4 << 16);
    if (name == "timers") each_timer();
    if (name == "work") host_work();
    if (name == "waits") waits();
    if (name == "polls") polls();
    if (name == "taken_back") taken_back();
    if (name == "killed") killed();
    return cudaDeviceSynchronize();
}
