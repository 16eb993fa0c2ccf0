// The seconds for which an image has been in sight, over all visits.

export class Clock {
  constructor(limit) {
    Object.assign(this, { limit: limit ?? Infinity, banked: 0, since: null });
  }

  get running() {
    return this.since !== null;
  }

  get seconds() {
    const seconds = this.banked + (this.running ? (performance.now() - this.since) / 1000 : 0);
    return Math.round(100 * Math.max(this.banked, Math.min(seconds, this.limit))) / 100;
  }

  get expired() {
    return this.seconds >= this.limit;
  }

  reset(seconds) {
    Object.assign(this, { banked: seconds, since: null });
  }

  start() {
    this.since ??= performance.now();
  }

  stop() {
    this.reset(this.seconds);
  }
}
