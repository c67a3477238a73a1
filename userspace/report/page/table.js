/* exported FunctionTable */
/* global element, percentText */
// The functions, a page at a time. While there is a search, only those that match it.
'use strict';

const PAGE_ROWS = 100;

class FunctionTable {
  // `look` has amount(value), delta(sums) and choose(label).
  constructor(table, more, look) {
    Object.assign(this, { table, more, look, order: 0 });
    more.addEventListener('click', () => this.fill(this.shown + 10 * PAGE_ROWS));
  }

  // Each is a title, a row's text, and what it is sorted by.
  columns() {
    const { amount, delta } = this.look;
    const all = this.model.totals[1];
    const size = (sums) => Math.abs(sums[1] - sums[0]);
    return this.model.comparing ? [
      ['significant', (row) => row.significant ? 'yes' : 'no', (row) => size(row.self) * (row.significant ? 1e30 : 1)],
      ['self, base', (row) => amount(row.self[0]), (row) => row.self[0]],
      ['self, new', (row) => amount(row.self[1]), (row) => row.self[1]],
      ['self, delta', (row) => delta(row.self), (row) => size(row.self)],
      ['incl., delta', (row) => delta(row.inclusive), (row) => size(row.inclusive)],
    ] : [
      ['self', (row) => percentText(row.self[1], all), (row) => row.self[1]],
      ['inclusive', (row) => percentText(row.inclusive[1], all), (row) => row.inclusive[1]],
      ['self, total', (row) => amount(row.self[1]), (row) => row.self[1]],
    ];
  }

  show(model) {
    const significant = new Set(model.profile.significant);
    this.model = model;
    this.rows = model.functions();
    for (const row of this.rows) row.significant = significant.has(row.label.name);
    this.table.tHead.rows[0].replaceChildren(
      ...this.columns().map(([title], i) => element('th', { className: 'number' },
        element('button', { onclick: () => this.sort(i) }, title))),
      element('th', {}, 'function'), element('th', {}, 'file'));
    this.sort(this.order);
  }

  sort(order) {
    const rank = this.columns()[order][2];
    this.order = order;
    this.rows.sort((a, b) => rank(b) - rank(a) || b.inclusive[1] - a.inclusive[1]);
    [...this.table.tHead.rows[0].cells].forEach((cell, i) => {
      cell.ariaSort = i === order ? 'descending' : null;
    });
    this.fill(PAGE_ROWS);
  }

  filter(searching) {
    this.searching = searching;
    this.fill(PAGE_ROWS);
  }

  fill(shown) {
    const rows = this.searching ? this.rows.filter((row) => row.label.matches) : this.rows;
    const columns = this.columns();
    this.shown = shown;
    this.table.tBodies[0].replaceChildren(...rows.slice(0, shown).map((row) => element(
      'tr', { className: !row.significant ? '' : row.self[1] > row.self[0] ? 'more' : 'less' },
      ...columns.map(([, text]) => element('td', { className: 'number' }, text(row))),
      element('td', { title: row.label.name },
        element('button', { onclick: () => this.look.choose(row.label) }, row.label.short)),
      element('td', { title: row.label.file }, row.label.file))));
    this.more.hidden = rows.length <= shown;
    this.more.textContent = `Show more of the other ${(rows.length - shown).toLocaleString('en')}`;
  }
}
