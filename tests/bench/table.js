function format(cell) {
  return typeof cell === "number" ? cell.toFixed(cell < 10 ? 1 : 0) : cell;
}

/** Prints a Markdown table row by row, so that a long run shows its progress. Returns the printer of rows. */
export function startTable(...titles) {
  const print = (...cells) => {
    const [name, ...figures] = cells.map(format);
    console.log(`| ${[name.padEnd(28), ...figures.map((figure) => figure.padStart(11))].join(" | ")} |`);
  };
  print(...titles);
  print("---", ...titles.slice(1).map(() => "--:"));
  return print;
}

export const times = (ratio) => `${ratio.toFixed(2)}×`;
