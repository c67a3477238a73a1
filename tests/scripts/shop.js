// shop.js PORT: a page of products, under Node's own HTTP server.
'use strict';

function catalogue() {
  const products = Array.from({length: 100}, (_, i) => ({name: `Product ${i * 37 % 101}`, price: i}));
  return JSON.parse(JSON.stringify(products))
    .sort((a, b) => a.name.localeCompare(b.name))
    .map(({name, price}) => `<li>${name.replace(/\s+/g, '&nbsp;')} costs ${price.toFixed(2)}</li>`)
    .join('\n');
}

require('http').createServer((request, response) => response.end(catalogue()))
  .listen(Number(process.argv[2]), '127.0.0.1');
