/** Values `y` at rising places `x`. NaN is a gap. A `held` series keeps each value until the next. */
class Series {
  constructor(x, y, held = false) {
    Object.assign(this, { x, y, held });
  }

  /** The index of the last sample at or before `place`, or of the first if there is none. */
  indexAt(place) {
    let [low, high] = [0, this.x.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.x[middle] <= place + 1e-9) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  lastAt(place) {
    return this.y[this.indexAt(place)];
  }

  at(place) {
    const { x, y } = this;
    const index = this.indexAt(place);
    if (this.held || place <= x[index] + 1e-9 || !Number.isFinite(y[index + 1])) return y[index];
    return y[index] + ((y[index + 1] - y[index]) * (place - x[index])) / (x[index + 1] - x[index]);
  }

  covers(place) {
    return place >= this.x[0] - 1e-9 && place <= this.x.at(-1) + 1e-9;
  }

  scaled(factor) {
    return new Series(this.x, this.y.map((value) => value * factor), this.held);
  }

  /** The least and the greatest value from `start` to `end`. */
  extent(start, end) {
    let [low, high] = [Infinity, -Infinity];
    const note = (value) => {
      if (value < low) low = value;
      if (value > high) high = value;
    };
    for (const edge of [start, end]) if (this.covers(edge)) note(this.at(edge));
    for (let index = this.indexAt(start); this.x[index] <= end; index++) {
      if (this.x[index] >= start) note(this.y[index]);
    }
    return [low, high];
  }
}
