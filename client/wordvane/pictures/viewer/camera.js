const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** Which part of the scene is in view: (x, y) is in the middle, and one unit takes `scale` CSS pixels. */
class Camera {
  width = 0;
  height = 0;
  x = 0;
  y = 0;
  scale = 0;
  flight = null;

  constructor(size, closestScale, onMove) {
    Object.assign(this, { size, closestScale, onMove });
  }

  get home() {
    return this.framing(0, 0, ...this.size);
  }

  get zoom() {
    return this.scale / this.home.scale;
  }

  /** The view that holds a box, with a margin for the labels at its rim. */
  framing(left, top, right, bottom) {
    const room = (length, margin) => Math.max(1, length - 2 * Math.min(margin, length / 24));
    const scale = Math.min(room(this.width, 44) / (right - left), room(this.height, 22) / (bottom - top));
    return { x: (left + right) / 2, y: (top + bottom) / 2, scale };
  }

  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  screenY(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  toScene(x, y) {
    return [this.x + (x - this.width / 2) / this.scale, this.y + (y - this.height / 2) / this.scale];
  }

  resize(width, height) {
    const atHome = !this.scale || this.zoom < 1.001;
    Object.assign(this, { width, height });
    this.jump(atHome ? this.home : this);
  }

  pan(right, down) {
    this.jump({ x: this.x - right / this.scale, y: this.y - down / this.scale, scale: this.scale });
  }

  /** The view `factor` times closer that keeps the screen point (x, y) still. */
  zoomed(factor, x = this.width / 2, y = this.height / 2) {
    const [sceneX, sceneY] = this.toScene(x, y);
    const { scale } = this.allowed({ x: 0, y: 0, scale: (this.flight?.to ?? this).scale * factor });
    return { x: sceneX - (x - this.width / 2) / scale, y: sceneY - (y - this.height / 2) / scale, scale };
  }

  allowed({ x, y, scale }) {
    const whole = this.home.scale;
    return {
      x: clamp(x, 0, this.size[0]),
      y: clamp(y, 0, this.size[1]),
      scale: clamp(scale, whole * 0.8, Math.max(whole * 4, this.closestScale)),
    };
  }

  jump(view) {
    Object.assign(this, this.allowed(view), { flight: null });
    this.onMove();
  }

  fly(view, duration = 700) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.jump(view);
    const from = { x: this.x, y: this.y, scale: this.scale };
    this.flight = { from, to: this.allowed(view), start: performance.now(), duration };
    this.onMove();
  }

  /** Move along the flight, if there is one. A long flight rises on the way, so that the reader keeps their bearings. */
  advance() {
    if (!this.flight) return;
    const { from, to, start, duration } = this.flight;
    const time = (performance.now() - start) / duration;
    if (time >= 1) return this.jump(to);
    const along = time * time * (3 - 2 * time);
    const mix = (a, b) => a + (b - a) * along;
    const distance = Math.hypot(to.x - from.x, to.y - from.y);
    const rise = Math.max(0, distance / this.width - 1 / Math.min(from.scale, to.scale)) * 4 * along * (1 - along);
    this.x = mix(from.x, to.x);
    this.y = mix(from.y, to.y);
    this.scale = 1 / (mix(1 / from.scale, 1 / to.scale) + rise);
    this.onMove();
  }
}
