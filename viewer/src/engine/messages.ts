/** What passes between the page and its worker. Each request gets one reply, in order. */

/** The page's contents as src/page/page.c wrote them, or the words of a command line. */
export type Request = { letters: string; size: number } | { words: string[] };

export type Reply = { json: string } | { error: string };
