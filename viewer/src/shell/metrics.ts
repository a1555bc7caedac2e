/** What the metrics are called, and what they mean. */
import type { Metric } from "../engine/plots";

const KNOWN = new Map([
  ["cpu", ["CPU", "CPU time", "Time on a core, added up over all threads."]],
  ["wait", ["Wait", "wait time", "Time blocked or waiting for a core, added up over all threads."]],
  ["wall", ["Wall", "wall time", "CPU time plus wait time, added up over all threads."]],
  ["critical", ["Critical", "time on the critical path", "Time, running or waiting, on the chain of threads that set the elapsed time."]],
  ["samples", ["Samples", "samples", "How many times a thread was seen running there."]],
  ["allocated", ["Allocated", "allocated memory", "All bytes that were ever allocated, whether freed or not."]],
  ["allocations", ["Allocations", "allocations", "How many blocks were allocated."]],
  ["peak", ["Heap at its peak", "heap at its peak", "The bytes that were allocated and not yet freed, when that was most."]],
  ["live", ["Live heap", "live heap", "The bytes not yet freed at the end of the run, or of the chosen time."]],
  ["live-blocks", ["Live blocks", "live blocks", "The blocks not yet freed at the end of the run, or of the chosen time."]],
  ["resident", ["Resident", "resident memory", "The pages in RAM when the resident size was greatest, by the stack that allocated them."]],
  ["touched", ["First touched", "memory first touched", "The bytes of the pages that were touched for the first time."]],
  ["calls", ["Calls", "calls", "How many times each function was entered."]],
  ["cycles", ["Cycles", "cycles", "Ticks of the processor's clock while a thread ran."]],
  ["instructions", ["Instructions", "instructions", "Instructions that the processor finished."]],
  ["instructions-run", ["Instructions run", "instructions run", "Instructions that ran under the simulator."]],
]);

const QUALITIES = {
  sampled: "Sampled, so small shares are uncertain.",
  exact: "Counted exactly.",
  simulated: "Simulated, not measured on this processor.",
  estimated: "Estimated from other measurements.",
};

export function isOfHeap({ name }: Metric): boolean {
  return ["allocated", "allocations", "peak", "live", "live-blocks", "resident"].includes(name);
}

export function metricLabel({ name }: Metric): string {
  return KNOWN.get(name)?.[0] ?? name;
}

/** For the middle of a sentence. */
export function metricPhrase({ name, quality }: Metric): string {
  const phrase = KNOWN.get(name)?.[1] ?? name;
  return quality === "simulated" || quality === "estimated" ? `${phrase} (${quality})` : phrase;
}

export function metricTip({ name, quality }: Metric): string {
  return `${KNOWN.get(name)?.[2] ?? `The amount of ${name} charged to each stack.`} ${QUALITIES[quality]}`;
}
