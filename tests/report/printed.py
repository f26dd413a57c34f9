"""What can be compared of two nvprofs' output."""

import re


def comparable(text):
    """Its lines, less the legend's wording and the one column that differs on purpose."""
    text = re.sub(r"^(Regs|[SD]SMem|(Src|Dst)MemType): .*", r"\1", text, flags=re.MULTILINE)
    text = re.sub(r'"PC 0x\w+"', '"1"', text)
    text = re.sub(r"PC 0x\w+", lambda found: "1".rjust(len(found[0])), text)
    # NVIDIA's lists the kernels of a table of metrics in no order.
    return sorted(text.splitlines()) if "Metric result" in text else text.splitlines()
