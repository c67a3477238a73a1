/* exported Timeline */
/* global element, fitCanvas */
// A bar for each step of time. A range is chosen by dragging, or with the two lists.
'use strict';

const AXIS_HEIGHT = 18;

class Timeline {
  constructor(data, { canvas, from, to }, changed) {
    Object.assign(this, { canvas, from, to, changed, step: data.step });
    this.steps = data.times.map((time, column) => time && { start: time[0], text: time[1], column })
      .filter(Boolean).sort((a, b) => a.start - b.start);
    for (const list of [from, to]) {
      for (const { text } of this.steps) list.append(element('option', {}, text));
      list.addEventListener('change', () => this.select(from.selectedIndex, to.selectedIndex));
    }
    to.selectedIndex = this.steps.length - 1;
    canvas.addEventListener('pointerdown', (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.anchor = this.indexAt(event.offsetX);
      this.drag(event);
    });
    canvas.addEventListener('pointermove', (event) => this.drag(event));
    canvas.addEventListener('pointerup', () => {
      this.anchor = undefined;
      changed();
    });
  }

  drag(event) {
    if (this.anchor === undefined) return;
    this.mark(this.anchor, this.indexAt(event.offsetX));
  }

  mark(first, second) {
    this.from.selectedIndex = Math.min(first, second);
    this.to.selectedIndex = Math.max(first, second);
    this.paint();
  }

  select(first, second) {
    this.mark(first, second);
    this.changed();
  }

  selectAll() {
    this.select(0, this.steps.length - 1);
  }

  columns() {
    const chosen = this.steps.slice(this.from.selectedIndex, this.to.selectedIndex + 1);
    return new Set(chosen.map((step) => step.column));
  }

  // A window that is longer than a step has its bar where its midpoint is.
  xOf(time) {
    const { start } = this.steps[0];
    return this.canvas.clientWidth * (time - start) / (this.steps[this.steps.length - 1].start + this.step - start);
  }

  indexAt(x) {
    return Math.max(0, this.steps.filter((step) => this.xOf(step.start) <= x).length - 1);
  }

  show(model) {
    const totals = model.totalsByColumn();
    const { covered, unit, rate } = model.profile;
    this.rateName = rate;
    this.rates = this.steps.map(({ column }) =>
      (totals[column] || 0) / (covered[column] || 1) * (unit === 'nanoseconds' ? 1 : 1e9));
    this.paint();
  }

  paint() {
    if (this.steps.length < 2) return;
    const pen = fitCanvas(this.canvas);
    const style = getComputedStyle(document.body);
    const floor = this.canvas.clientHeight - AXIS_HEIGHT;
    const highest = this.rates.reduce((a, b) => Math.max(a, b)) || 1;
    const width = this.xOf(this.steps[0].start + this.step);
    this.steps.forEach((step, i) => {
      const chosen = i >= this.from.selectedIndex && i <= this.to.selectedIndex;
      const height = Math.max(1, (floor - 2) * this.rates[i] / highest);
      pen.fillStyle = style.getPropertyValue(chosen ? '--accent' : '--line');
      pen.fillRect(this.xOf(step.start), floor - height, width > 3 ? width - 1 : Math.max(width, 1), height);
    });
    pen.fillStyle = style.getPropertyValue('--faint');
    [
      ['left', this.steps[0].text, 0],
      ['center', `highest: ${highest.toLocaleString('en', { maximumSignificantDigits: 3 })} ${this.rateName}`, 0.5],
      ['right', this.steps[this.steps.length - 1].text, 1],
    ].forEach(([align, text, place]) => {
      pen.textAlign = align;
      pen.fillText(text, place * this.canvas.clientWidth, floor + AXIS_HEIGHT / 2 + 1);
    });
  }
}
