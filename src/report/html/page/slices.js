// The timeline's data: columns of slices, cut into rows in which slices are in order and apart.

class Slices {
  constructor({ gap, duration, launch, description, descriptions, tracks, span }) {
    const count = gap.length;
    Object.assign(this, { count, descriptions, tracks, span: Math.max(span, 1) });
    for (const item of descriptions) item.label = item.details.function ? kernelLabel(item.details.function) : item.name;
    this.description = Int32Array.from(description);
    this.start = new Float64Array(count);
    this.end = new Float64Array(count);
    this.launch = new Int32Array(count); // the slice of the launching call, or -1
    this.rowOf = new Int32Array(count);
    this.busy = new Float64Array(count + 1); // the sum of the durations before each slice
    for (let i = 0, time = 0, call = -1; i < count; i++) {
      this.start[i] = time += gap[i];
      this.end[i] = time += duration[i];
      this.launch[i] = call += launch[i];
      this.busy[i + 1] = this.busy[i] + duration[i];
    }
    this.rows = [];
    let first = 0;
    for (const track of tracks) {
      track.rows = track.rows.map((length) => {
        const row = { track, first, last: (first += length) };
        this.rowOf.fill(this.rows.push(row) - 1, row.first, row.last);
        return row;
      });
    }
  }

  describe(slice) {
    return this.descriptions[this.description[slice]];
  }

  row(slice) {
    return this.rows[this.rowOf[slice]];
  }

  // The first slice of a row, from `low` on, that ends at or after a time; or the row's end.
  reaching(row, time, low = row.first) {
    let high = row.last;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.end[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // The slice of a row at a time or within `slack` of it, or -1.
  near(row, time, slack) {
    const next = this.reaching(row, time);
    const ahead = next < row.last ? this.start[next] - time : Infinity;
    const behind = next > row.first ? time - this.end[next - 1] : Infinity;
    if (Math.min(ahead, behind) > slack) return -1;
    return ahead <= behind ? next : next - 1;
  }

  // The work that a slice is, or that it launched.
  workOf(slice, most) {
    if (this.launch[slice] >= 0) return [slice];
    const work = [];
    for (let i = 0; work.length < most && (i = this.launch.indexOf(slice, i)) >= 0; i++) work.push(i);
    return work;
  }

  // For each slice, and for the end, how many before it have a description marked in `wanted`.
  countMatches(wanted) {
    const before = new Int32Array(this.count + 1);
    for (let i = 0; i < this.count; i++) before[i + 1] = before[i] + wanted[this.description[i]];
    return before;
  }

  // The earliest slice after `previous` (or -1) whose description is marked in `wanted`, or -1.
  next(wanted, previous) {
    const after = previous < 0 ? -1 : this.start[previous];
    let best = -1;
    for (let i = 0; i < this.count; i++) {
      if (!wanted[this.description[i]]) continue;
      const later = this.start[i] > after || (this.start[i] === after && i > previous);
      if (later && (best < 0 || this.start[i] < this.start[best])) best = i;
    }
    return best;
  }
}
