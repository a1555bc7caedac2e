/** Colours one line of C, C++, Rust, Fortran or Python. It only helps the eye, so it need not parse. */
import { type Child, span } from "./dom";

const WORDS = `auto bool break case catch char class const constexpr continue default delete do double else enum extern float fn for
  goto if impl in inline int let long loop match mut namespace new pub return short signed sizeof static struct switch template this
  throw try typedef typename union unsafe unsigned using void volatile while`;
const FORTRAN_WORDS = `allocate call case contains cycle do else end enddo endif exit function if implicit integer intent logical
  module program real return select subroutine then use while`;
const PYTHON_WORDS = `and as assert async await break class continue def del elif else except False finally for from global if import in is
  lambda None nonlocal not or pass raise return True try while with yield`;

/** In C an apostrophe opens one letter, and in Rust it may open a lifetime. */
function grammar(comment: string, words: string, flags: string, inApostrophes = ""): RegExp {
  const literal = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])${inApostrophes}'|\b\d[\w.]*`;
  return new RegExp(String.raw`(${comment})|(${literal})|(^\s*#\s*\w+|\b(?:${words.split(/\s+/).join("|")})\b)`, flags);
}

const C_LIKE = grammar(String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?:\s.*|/|$)`, WORDS, "g");
const FORTRAN = grammar("!.*", FORTRAN_WORDS, "gi", "*");
const PYTHON = grammar("#.*", PYTHON_WORDS, "g", "*");
const LONGEST_LINE = 400;

export function highlighted(line: string, file: string): Child {
  const text = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
  const parts: Child[] = [];
  let end = 0;
  for (const match of text.matchAll(/\.f(?:or|\d\d)?$/i.test(file) ? FORTRAN : /\.pyw?$/.test(file) ? PYTHON : C_LIKE)) {
    parts.push(text.slice(end, match.index), span(match[1] ? "comment" : match[2] ? "literal" : "keyword", match[0]));
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end)];
}
