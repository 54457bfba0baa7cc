// The page's data, and the one way in which scripts add to the page: as text, never as markup.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent, (key, value) => {
  if (!value?.dtype) return value;
  const types = { bool: Uint8Array, uint8: Uint8Array, int8: Int8Array, int32: Int32Array, float32: Float32Array };
  const text = atob(value.base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new types[value.dtype](bytes.buffer);
});

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const grouped = (value) => value.toLocaleString("en");
