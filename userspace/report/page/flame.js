/* exported Flame, labelColour, changeColour */
/* global fitCanvas, isDark */
// The flame graph, with its root at the top. Only the rows that are scrolled into view are painted.
'use strict';

const ROW_HEIGHT = 18;
const CONTEXT_HUES = { user: 42, kernel: 150, hypervisor: 270, guest: 200, 'guest-kernel': 200, 'guest-user': 220 };

function hashOf(text) {
  let hash = 7;
  for (const character of text) hash = Math.imul(hash, 31) + character.charCodeAt(0) >>> 0;
  return Math.imul(hash, 0x9e3779b1) >>> 8;
}

function labelColour(label, by) {
  const hue = label && (by === 'file' && label.file ? hashOf(label.file) % 270 : CONTEXT_HUES[label.context]);
  const shade = label ? hashOf(label.name) % 9 : 4;
  const saturation = hue === undefined || hue === null ? 0 : isDark() ? 45 : 75;
  return `hsl(${hue || 0} ${saturation}% ${(isDark() ? 24 : 72) + shade}%)`;
}

// From -1, gone, to 1, new.
function changeColour(change) {
  const strength = Math.min(1, 2 * Math.abs(change));
  const lightness = isDark() ? 24 + 12 * strength : 90 - 22 * strength;
  return `hsl(${change > 0 ? 4 : 215} ${85 * strength}% ${lightness}%)`;
}

class Flame {
  // `look` has the side that gives the widths, and colour(node) and describe(node).
  constructor(canvas, look) {
    Object.assign(this, { canvas, look, boxes: [], scroller: canvas.parentNode.parentNode });
    canvas.addEventListener('click', (event) => this.zoomTo(this.nodeAt(event) || this.zoomed));
    canvas.addEventListener('mousemove', (event) => look.describe(this.nodeAt(event) || this.focused));
    canvas.addEventListener('mouseleave', () => look.describe(this.focused));
    canvas.addEventListener('keydown', (event) => this.takeKey(event));
    for (const name of ['focus', 'blur']) canvas.addEventListener(name, () => this.paint());
    this.scroller.addEventListener('scroll', () => this.paint());
  }

  show(model, inverted) {
    this.model = model;
    this.root = model.root(inverted);
    this.zoomTo(this.root);
  }

  zoomTo(node) {
    this.zoomed = node;
    this.layOut();
    this.focus(node);
  }

  visibleChildren(node) {
    return this.model.childrenOf(node).filter((child) => child.sums[this.look.side]);
  }

  layOut() {
    const width = this.canvas.clientWidth;
    const scale = width / (this.zoomed.sums[this.look.side] || 1);
    const waiting = [{ node: this.zoomed, x: 0, width }];
    let depth = 0;
    this.boxes = [];
    for (let above = this.zoomed.parent; above; above = above.parent) {
      this.boxes.push({ node: above, x: 0, width, above: true });
    }
    while (waiting.length) {
      const box = waiting.pop();
      let { x } = box;
      this.boxes.push(box);
      depth = Math.max(depth, box.node.depth);
      for (const node of box.width >= 1 ? this.visibleChildren(box.node) : []) {
        const child = { node, x, width: node.sums[this.look.side] * scale };
        if (child.width >= 0.5) waiting.push(child);
        x += child.width;
      }
    }
    this.canvas.parentNode.style.height = `${(depth + 1) * ROW_HEIGHT}px`;
    this.canvas.style.height = '0';
    this.canvas.style.height = `${this.scroller.clientHeight}px`;
  }

  paint() {
    const pen = fitCanvas(this.canvas);
    const ink = getComputedStyle(document.body).color;
    for (const { node, x, width, above } of this.boxes) {
      const y = node.depth * ROW_HEIGHT - this.scroller.scrollTop;
      if (y < -ROW_HEIGHT || y > this.canvas.clientHeight) continue;
      pen.globalAlpha = above ? 0.55 : 1;
      pen.fillStyle = this.look.colour(node);
      pen.fillRect(x, y, width > 2 ? width - 1 : width, ROW_HEIGHT - 1);
      pen.fillStyle = pen.strokeStyle = ink;
      if (width > 24) pen.fillText(Flame.fitted(pen, node.label ? node.label.short : 'all', width - 8), x + 4, y + 9);
      if (node === this.focused && document.activeElement === this.canvas) {
        pen.lineWidth = 2;
        pen.strokeRect(x + 1, y + 1, width - 2, ROW_HEIGHT - 3);
      }
    }
  }

  static fitted(pen, text, room) {
    let fitted = text;
    for (let length = text.length, width; length > 0 && (width = pen.measureText(fitted).width) > room;) {
      length = Math.min(length - 1, Math.floor(length * room / width));
      fitted = `${text.slice(0, length)}…`;
    }
    return fitted;
  }

  nodeAt({ offsetX, offsetY }) {
    const depth = Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT);
    const found = this.boxes.find((box) => box.node.depth === depth && offsetX >= box.x && offsetX < box.x + box.width);
    return found && found.node;
  }

  focus(node) {
    const top = node.depth * ROW_HEIGHT;
    const { scroller } = this;
    this.focused = node;
    scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top), top + ROW_HEIGHT - scroller.clientHeight);
    this.look.describe(node);
    this.paint();
  }

  takeKey(event) {
    const node = this.focused;
    const siblings = node.depth > this.zoomed.depth ? this.visibleChildren(node.parent) : [node];
    const moves = {
      ArrowUp: node.parent,
      ArrowDown: node.depth < this.zoomed.depth
        ? this.boxes.find((box) => box.node.parent === node).node : this.visibleChildren(node)[0],
      ArrowLeft: siblings[siblings.indexOf(node) - 1],
      ArrowRight: siblings[siblings.indexOf(node) + 1],
    };
    if (event.key === 'Enter') this.zoomTo(node);
    else if (event.key in moves) this.focus(moves[event.key] || node);
    else return;
    event.preventDefault();
  }
}
