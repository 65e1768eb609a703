const MAX_ZOOM = 400;

/** The viewport, centered on (`x`, `y`) of the layout. `scale` is in pixels per layout unit. */
export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  fitScale = 1;
  width = 0;
  height = 0;

  toScreenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  toScreenY(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  isVisible(x, y, margin = 0) {
    const overflowX = Math.abs(x - this.x) * this.scale - this.width / 2;
    const overflowY = Math.abs(y - this.y) * this.scale - this.height / 2;
    return overflowX < margin && overflowY < margin;
  }

  pan(dx, dy) {
    this.x -= dx / this.scale;
    this.y -= dy / this.scale;
  }

  /** Zoom by `factor`, keeping the screen point (`x`, `y`) fixed. */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    this.pan(this.width / 2 - x, this.height / 2 - y);
    const requestedScale = Math.max(this.scale * factor, this.fitScale / 2);
    this.scale = Math.min(requestedScale, this.fitScale * MAX_ZOOM);
    this.pan(x - this.width / 2, y - this.height / 2);
  }

  /** Center and scale the viewport to contain `circles`, each [x, y, radius]. */
  fitCircles(circles, maxScale = Infinity) {
    let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
    for (const [x, y, radius] of circles) {
      left = Math.min(left, x - radius);
      right = Math.max(right, x + radius);
      top = Math.min(top, y - radius);
      bottom = Math.max(bottom, y + radius);
    }
    if (!circles.length) return;
    this.x = (left + right) / 2;
    this.y = (top + bottom) / 2;
    const scaleX = (0.92 * this.width) / (right - left || 1);
    const scaleY = (this.height - 50) / (bottom - top || 1);
    this.scale = Math.min(scaleX, scaleY, maxScale);
  }
}
