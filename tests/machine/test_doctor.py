"""`warpsight doctor`, on made-up machines that each have one fault."""

import os

from fake_machine import MachineCase, needs_no_driver
from harness import main, toolkit

COMPUTE_MODE, MAJOR, MINOR = "attribute20", "attribute75", "attribute76"
UNSUPPORTED, DISABLED = 1, 2
NVCC = """#!/bin/sh
case "$*" in
--version) echo "Cuda compilation tools, release {release}, V{release}.88" ;;
--list-gpu-code) printf 'sm_75\\nsm_80\\nsm_90\\n' ;;
*-ccbin*g++-13) ;;
*) {compile} ;;
esac"""
REJECT = (
    "echo 'host_config.h:143:2: error: #error -- unsupported GNU version! gcc versions later than 14 are not"
    " supported! The nvcc flag can be used to override this version check' >&2; exit 1"
)


class Doctor(MachineCase):
    def setUp(self):
        super().setUp()
        self.add_gpu()
        self.add_toolkit("cuda", "13.0")
        self.write("proc/driver/nvidia/params", "ResmanDebugLevel: 4294967295\nRmProfilingAdminOnly: 0")

    def add_toolkit(self, name, release, compile=":"):
        self.write(f"{name}/bin/nvcc", NVCC.format(release=release, compile=compile)).chmod(0o755)
        self.env["PATH"] += f":{self.tmp / name}/bin"

    def expect(self, check, status, text, remedy):
        """That this is the only fault, and that the text has it too."""
        code = int(status == "problem")
        (fault,) = [each for each in self.json("doctor", status=code)["checks"] if each["status"] != "ok"]
        self.assertEqual((fault["check"], fault["status"]), (check, status))
        self.assertIn(text, fault["text"])
        self.assertIn(remedy, fault["remedy"])
        if not os.environ.get("WARPSIGHT_SANITIZE"):  # each run loads CUPTI, which is slow under one
            self.assertIn(f"{fault['text']} Remedy: {fault['remedy']}", self.text("doctor", status=code))

    def test_a_healthy_machine(self):
        self.assertIn("0 problems, 0 warnings", self.text("doctor"))
        checks = {each["check"] for each in self.json("doctor")["checks"]}
        self.assertEqual(
            checks, {"driver", "devices", "compute-mode", "toolkit", "versions", "host-compiler", "tracing", "counters"}
        )

    def test_flags_have_sass_for_each_gpu_and_ptx_for_the_newest(self):
        self.add_gpu(model="t4")
        self.add_gpu()
        self.assertEqual(
            self.text("doctor", "--gencode"),
            "-gencode arch=compute_75,code=sm_75 -gencode arch=compute_90,code=sm_90"
            " -gencode arch=compute_90,code=compute_90",
        )

    def test_flags_for_hidden_gpus(self):
        self.facts(0, capability=90)
        self.env["CUDA_VISIBLE_DEVICES"] = ""
        self.assertIn("Flags for this machine: -gencode arch=compute_90,code=sm_90", self.text("doctor", status=1))

    @needs_no_driver
    def test_no_driver(self):
        self.remove_driver()
        self.expect("driver", "problem", "no driver", "software device")
        gpu = self.add_pci("pci0000:00/0000:00:06.0", 0x030200)
        self.expect("driver", "problem", "no driver", "driver package")
        (gpu / "driver").symlink_to(self.write("sys/bus/pci/drivers/nouveau"))
        self.expect("driver", "problem", "no driver", "blacklist nouveau")
        self.write(".dockerenv")
        self.expect("driver", "problem", "no driver", "--gpus all")
        self.write("proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2")
        self.expect("driver", "problem", "no driver", "in Windows")

    def test_a_driver_that_does_not_start(self):
        self.facts(None, init_error=803)
        self.expect("driver", "problem", "does not match", "Reboot")
        self.facts(None, init_error=802)
        self.expect("driver", "problem", "system not yet initialized", "fabricmanager")
        self.facts(None, cuda_version=-1)
        self.expect("driver", "problem", "stub", "LD_LIBRARY_PATH")

    def test_a_module_that_is_not_loaded(self):
        self.facts(None, count=0)
        self.add_pci("pci0000:00/0000:00:06.0", 0x030000)
        self.expect("devices", "problem", "finds no GPU", "modprobe nvidia")

    def test_a_driver_older_than_the_runtime(self):
        self.add_toolkit("cuda", "14.0")
        self.expect("versions", "problem", "(CUDA 13.0) is older than the runtime (CUDA 14.0)", "Update the driver")
        self.add_toolkit("cuda", "13.1")
        self.expect("versions", "warning", "cannot compile its PTX", "-gencode")

    def test_a_toolkit_that_does_not_know_the_gpu(self):
        self.facts(0, **{MAJOR: 7, MINOR: 0})
        self.expect("versions", "problem", "(sm_70)", "older toolkit")
        self.facts(0, **{MAJOR: 12})
        self.expect("versions", "warning", "(sm_120)", "newer toolkit")

    def test_several_toolkits(self):
        (self.tmp / "alias").symlink_to(self.tmp / "cuda")
        self.env["CUDA_HOME"] = str(self.tmp / "alias")
        self.assertIn("0 warnings", self.text("doctor"))
        self.add_toolkit("old", "12.4")
        self.expect("toolkit", "warning", f"12.4 in {self.tmp}/old, from PATH", f"CUDA_HOME={self.tmp}/cuda")

    def test_no_toolkit(self):
        self.env["PATH"] = str(self.tmp)
        self.expect("toolkit", "warning", "No nvcc", "CUDA_HOME")

    def test_a_host_compiler_that_is_too_new(self):
        self.add_toolkit("cuda", "13.0", REJECT)
        self.expect("host-compiler", "problem", "later than 14 are not supported!", "Install g++-14")
        self.write("bin/g++-13").chmod(0o755)
        self.expect("host-compiler", "problem", "unsupported GNU version", "-ccbin g++-13")

    def test_the_real_nvcc_and_a_compiler_that_claims_to_be_too_new(self):
        wrapper = self.write("bin/g++-99", '#!/bin/sh\nexec g++ -U__GNUC__ -D__GNUC__=99 -w "$@"')
        wrapper.chmod(0o755)
        self.env.update(PATH=os.environ["PATH"], CUDA_HOME=str(toolkit()), NVCC_CCBIN=str(wrapper))
        self.assertIn("unsupported GNU version", self.text("doctor", status=1))

    def test_compute_modes(self):
        self.facts(0, **{COMPUTE_MODE: 2})
        self.expect("compute-mode", "problem", "prohibited", "nvidia-smi -i 0000:1b:00.0 -c DEFAULT")
        self.facts(0, **{COMPUTE_MODE: 3})
        self.expect("compute-mode", "warning", "exclusive", "-c DEFAULT")

    def test_hidden_devices(self):
        self.add_gpu()
        for visible in ("", "-1", "7"):
            self.env["CUDA_VISIBLE_DEVICES"] = visible
            self.expect("devices", "problem", "hides every GPU", "unset CUDA_VISIBLE_DEVICES")
        self.env["CUDA_VISIBLE_DEVICES"] = "1"
        self.expect("devices", "warning", "hides 1 of the 2", "unset")
        self.env["CUDA_VISIBLE_DEVICES"] = "0,5,1"
        self.expect("devices", "warning", "takes only the first 1", "entry 2")

    def test_mig_with_no_instance(self):
        self.facts(0, mig=1, mig_instances=0)
        self.facts(None, init_error=100)
        self.expect("devices", "problem", "MIG", "nvidia-smi mig")

    def test_no_cupti(self):
        self.env["WARPSIGHT_CUPTI"] = str(self.tmp / "libcupti.so")
        self.expect("tracing", "problem", "cannot be traced", "WARPSIGHT_CUPTI")

    def test_counters_that_cupti_cannot_read(self):
        self.add_gpu()
        self.facts(1, profiling=UNSUPPORTED, profiling_vgpu=DISABLED)
        self.expect("counters", "warning", "GPU 1's counters cannot be read: it is a vGPU", "administrator")
        self.facts(0, profiling=UNSUPPORTED, profiling_architecture=UNSUPPORTED)
        self.expect("counters", "warning", "its architecture", "software device")
        self.facts(None, profiler_error=999)
        self.expect("counters", "warning", "does not start (CUPTI_ERROR_UNKNOWN)", "libnvperf_host.so")

    def test_counters_denied(self):
        self.write("proc/driver/nvidia/params", "RmProfilingAdminOnly: 1")
        self.write("proc/self/uid_map", "         0          0 4294967295")
        self.write("proc/self/status", "CapEff:\t000001ffffffffff")
        self.assertIn("0 problems", self.text("doctor"))
        self.write("proc/self/status", "CapEff:\t00000000a80425fb")
        self.expect("counters", "warning", "ERR_NVGPUCTRPERM", "NVreg_RestrictProfilingToAdminUsers=0")
        self.write(".dockerenv")
        self.expect("counters", "warning", "container", "--cap-add=SYS_ADMIN")
        self.write("proc/self/status", "CapEff:\t000001ffffffffff")
        self.write("proc/self/uid_map", "         0       1000          1")
        self.expect("counters", "warning", "container", "on the host")
        self.write("proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2")
        self.expect("counters", "warning", "WSL", "NVIDIA Control Panel")


main()
