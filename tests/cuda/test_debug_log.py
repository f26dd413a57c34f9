"""WARPSIGHT_DEBUG logs the domains that it names, and no others."""

import re

from harness import Case, main

from soft import built, profile


def logged(domains):
    done = profile(built("paging"), 3, env={"WARPSIGHT_DEBUG": domains})
    assert done.stdout == "3\n", done.stdout
    lines = {}
    for domain, text in re.findall(r"^\[warpsight \d+/\d+ (\w+)\] (.*)", done.stderr, re.MULTILINE):
        lines.setdefault(domain, []).append(text)
    return lines


def count(pattern, lines):
    return sum(bool(re.search(pattern, line)) for line in lines)


class DebugLog(Case):
    def test_each_domain_tells_of_each_event(self):
        lines = logged("all")
        self.assertEqual(count("cudaLaunchKernel: cudaSuccess$", lines["api"]), 7)
        self.assertEqual(count("^decoded ", lines["module"]), 2)
        self.assertEqual(count("^cudaMallocManaged allocates 4096 bytes", lines["memory"]), 3)
        for event in ("is queued in stream 7", "starts$", "is done$"):
            self.assertEqual(count(event, lines["schedule"]), 7)
        self.assertEqual(count(r"add_one\w*<<<\(1,1,1\), \(1,1,1\), 0>>>.*: done$", lines["launch"]), 6)

    def test_only_the_named_domains_are_logged(self):
        self.assertEqual(set(logged("memory,launch")), {"memory", "launch"})
        self.assertEqual(logged(""), {})


if __name__ == "__main__":
    main()
