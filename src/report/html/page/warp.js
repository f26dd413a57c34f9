// A picture of one warp's access: its lanes against global memory's sectors or shared memory's banks.

const WARP = { left: 58, step: 26, lanesBottom: 20, memoryTop: 62, sector: 32, banks: 32, tallestStack: 64 };

function laneCentre(lane) {
  return WARP.left + (lane + 0.5) * WARP.step;
}

// The distinct units of `size` bytes that the active lanes touch, in order.
function unitsTouched({ addresses, bytes }, size) {
  const units = new Set();
  for (const address of addresses.filter((a) => a != null))
    for (let byte = address; byte < address + bytes; byte++) units.add(Math.floor(byte / size));
  return [...units].sort((a, b) => a - b);
}

// `target(address)` is where a lane's line ends.
function drawLanes({ addresses }, target) {
  return addresses.map((address, lane) => [
    address != null && svg("line", { x1: laneCentre(lane), y1: WARP.lanesBottom, x2: target(address), y2: WARP.memoryTop }),
    svg("rect", { class: address == null ? "cell" : "lane", x: laneCentre(lane) - 11, y: 2, width: 22, height: 18, rx: 3 },
      svg("title", {}, address == null ? "takes no part" : `byte ${address}`)),
    svg("text", { x: laneCentre(lane), y: 15, "text-anchor": "middle" }, String(lane)),
  ]);
}

function sectorPicture(access) {
  const bytes = unitsTouched(access, 1), sectors = unitsTouched(access, WARP.sector);
  const slot = (32 * WARP.step) / sectors.length, width = slot - 4;
  const x = (byte) => WARP.left + 2 + sectors.indexOf(Math.floor(byte / WARP.sector)) * slot + ((byte % WARP.sector) / WARP.sector) * width;
  const box = (kind, byte, size) => svg("rect", { class: kind, x: x(byte), y: WARP.memoryTop, width: (size / WARP.sector) * width, height: 20, "shape-rendering": "crispEdges" });
  const fewest = Math.ceil(bytes.length / WARP.sector);
  return {
    unit: "sectors", height: 22, wasteful: sectors.length > fewest,
    shapes: [drawLanes(access, (address) => x(address + access.bytes / 2)),
      sectors.map((sector) => box("wasted", sector * WARP.sector, WARP.sector)), bytes.map((byte) => box("used", byte, 1))],
    caption: `touches ${format.counted(sectors.length, "sector")} of 32 bytes where ${fewest} would do. ` +
      `Of the ${format.number(sectors.length * WARP.sector)} bytes moved, ${bytes.length} (green) are used.`,
  };
}

// Accesses of 8 or 16 bytes are served 16 or 8 lanes at a time. This is the group that waits longest.
function worstLaneGroup({ addresses, bytes }) {
  const size = Math.ceil(128 / clamp(bytes, 4, 128));
  const groups = Array.from({ length: Math.ceil(32 / size) }, (_, group) => {
    const access = { bytes, addresses: addresses.map((address, lane) => (Math.floor(lane / size) === group ? address : null)) };
    const stacks = groupBy(unitsTouched(access, 4), (word) => word % WARP.banks);
    return { access, size, stacks, deepest: Math.max(0, ...[...stacks.values()].map((stack) => stack.length)) };
  });
  return groups.reduce((worst, group) => (group.deepest > worst.deepest ? group : worst));
}

function bankPicture(whole) {
  const { access, size, stacks, deepest } = worstLaneGroup(whole), step = Math.min(12, WARP.tallestStack / deepest);
  const banks = Array.from({ length: WARP.banks }, (_, bank) => [
    svg("rect", { class: "cell", x: laneCentre(bank) - 11, y: WARP.memoryTop, width: 22, height: 18, rx: 3 }),
    svg("text", { x: laneCentre(bank), y: WARP.memoryTop + 13, "text-anchor": "middle" }, String(bank)),
    stacks.get(bank)?.map((word, turn) => svg("rect",
      { class: turn ? "wasted" : "used", x: laneCentre(bank) - 11, y: WARP.memoryTop + 20 + turn * step, width: 22, height: step * 0.75 },
      svg("title", {}, `word ${word}`))),
  ]);
  return {
    unit: "banks", height: 22 + deepest * step, wasteful: deepest > 1,
    shapes: [drawLanes(access, (address) => laneCentre(Math.floor(address / 4) % WARP.banks)), banks],
    caption: (size < 32 ? `of ${access.bytes} bytes goes ${size} lanes at a time, and this group ` : "") +
      `asks one bank for ${deepest} words. A bank serves one word in a pass, so that takes ${deepest} passes where 1 would do.`,
  };
}

// null if the access wastes nothing.
function warpFigure(access) {
  if (!access.bytes || access.addresses.every((address) => address == null)) return null;
  const { unit, height, wasteful, shapes, caption } = (access.shared ? bankPicture : sectorPicture)(access);
  const text = `One warp's ${access.shared ? "shared" : "global"} ${access.store ? "store" : "load"} ${caption}`;
  return !wasteful ? null : html("figure.warp", { "data-unit": unit },
    svg("svg", { viewBox: `0 0 ${WARP.left + 32 * WARP.step} ${WARP.memoryTop + height}`, role: "img", "aria-label": text },
      svg("text", { x: 0, y: 15 }, "lanes"), svg("text", { x: 0, y: WARP.memoryTop + 14 }, unit), shapes),
    html("figcaption", {}, text));
}
