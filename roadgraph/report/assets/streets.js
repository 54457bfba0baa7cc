// The drawn segments. A segment is known here by its index among them, and in tables by its row in the network.
"use strict";

class Streets {
  constructor(data) {
    Object.assign(this, data);
    this.count = this.rows.length;
    this.all = Array.from(this.rows.keys());
    this.indexOfRow = new Map(this.all.map((index) => [this.rows[index], index]));
    this.dimensions = (this.vectors?.length ?? 0) / this.count;
    for (const ranking of this.rankings) {
      ranking.rank = new Uint16Array(this.count);
      ranking.rows.forEach((row, place) => this.indexOfRow.has(row) && (ranking.rank[this.indexOfRow.get(row)] = place + 1));
    }
  }

  latLng(east, north) {
    return L.latLng(this.origin[1] + north, this.origin[0] + east);
  }

  line(index) {
    const points = [];
    for (let at = this.offsets[index]; at < this.offsets[index + 1]; at++) {
      points.push(this.latLng(this.east[at], this.north[at]));
    }
    return points;
  }

  label(index) {
    return (this.names[this.name[index]] || `Segment ${this.ids[index]}`).slice(0, 200);
  }

  // The box round all but the outermost points, so that one stray street does not shrink the city.
  bounds() {
    const spans = [this.east, this.north].map((values) => {
      const sorted = values.slice().sort();
      const skipped = Math.floor(sorted.length / 1000);
      return [sorted[skipped], sorted[sorted.length - 1 - skipped]];
    });
    return L.latLngBounds([0, 1].map((end) => this.latLng(spans[0][end], spans[1][end])));
  }

  // The segments nearest to a point, within `reach` degrees: both directions of a two-way street.
  nearest({ lat, lng }, reach) {
    const squeeze = Math.cos((lat * Math.PI) / 180);
    const place = (east, north) => L.point(east * squeeze, north);
    const target = place(lng - this.origin[0], lat - this.origin[1]);
    const distances = Float64Array.from(this.all, (index) => {
      let least = Infinity;
      for (let at = this.offsets[index] + 1; at < this.offsets[index + 1]; at++) {
        const [from, to] = [place(this.east[at - 1], this.north[at - 1]), place(this.east[at], this.north[at])];
        least = Math.min(least, L.LineUtil.pointToSegmentDistance(target, from, to));
      }
      return least;
    });
    const least = distances.reduce((a, b) => Math.min(a, b));
    return least > reach * squeeze ? [] : this.all.filter((index) => distances[index] <= least + reach / 100);
  }

  // Pairs of index and cosine, nearest first. A segment whose vector the page lacks has none.
  similar(index, count) {
    const { vectors, dimensions } = this;
    const dot = (a, b) => {
      let sum = 0;
      for (let at = 0; at < dimensions; at++) sum += vectors[a * dimensions + at] * vectors[b * dimensions + at];
      return sum;
    };
    const own = dot(index, index);
    return this.all
      .map((other) => [other, dot(index, other) / Math.sqrt(own * dot(other, other))])
      .filter(([other, cosine]) => other !== index && !Number.isNaN(cosine))
      .sort((a, b) => b[1] - a[1])
      .slice(0, count);
  }
}
