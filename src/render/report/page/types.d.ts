// The data that src/render/report/ embeds in the page, and what the scripts make of it.
// A key that would hold null, false or nothing is left out.

/** An index into `PageData.shared`. */
type Shared = number;
type Rate = "per_clock" | "per_second";
type Params = Record<string, number | string>;

interface PageData {
  title?: string;
  version: string;
  files: string;
  /** By the name of the metric. */
  units: Record<string, Unit>;
  caveats?: string[];
  cards: PackedCard[];
  kinds: Kind[];
  shared: unknown[];
}

interface Unit {
  name: string;
  short: string;
  scale: number;
  isLessBetter?: boolean;
}

/** A benchmark, whichever cards ran it. Its rates are the names of metrics. */
interface Kind extends Partial<Record<Rate, string>> {
  id: string;
  roles?: string[];
  workload?: string;
  mix?: string[];
  /** Benchmarks with the same job are rival methods. */
  job?: string;
  /** Of an expression: its function and its spelling. */
  math?: string[];
  expression?: string;
  isInstruction?: boolean;
  /** Whether its operations are multiply-adds of floats. */
  isFlops?: boolean;
}

interface PackedCard {
  name: string;
  device: string;
  model: string;
  vendor?: string;
  architecture?: string;
  chip?: string;
  computeUnits?: number;
  unit: string;
  warpWord: string;
  driver: string;
  date?: string;
  origin: string;
  isImported?: boolean;
  energy?: { idle_watts: number; method: string };
  /** Where the figures of a card that is known by name come from. */
  credit?: string;
  fleet?: { typical: string; members: string[]; caveats?: string[]; odd?: { member: string; id?: string; why: string; ratio?: number }[] };
  answers?: Answer[];
  limits?: Limit[];
  rows?: PackedRow[];
}

interface Card extends Omit<PackedCard, "rows"> {
  index: number;
  rows: Map<Kind, Row>;
}

/** What the reader can filter the cards by. */
type CardFact = "vendor" | "architecture";

interface Answer {
  topic: string;
  question: string;
  sentences: string[];
  table?: AnswerTable;
  suites?: string[];
}

interface AnswerTable {
  columns: string[];
  rows: { text?: string; value?: number }[][];
}

interface Limit {
  id: string;
  limiter: string;
  why: string;
  isUsers?: boolean;
  isStep?: boolean;
  opsPerByte?: number;
  opsPerSecond?: number;
  bytesPerSecond?: number;
}

interface PackedRow {
  /** An index into `PageData.kinds`. */
  kind: number;
  status?: string;
  reason?: Shared;
  isUnverified?: boolean;
  /** Set where the figure is not that of the hardware: "driver-limited" or "below-expected". */
  mark?: string;
  metric: Shared;
  form?: Shared;
  hash?: Shared;
  audit?: Shared;
  /** Those that do its work, the commonest first. */
  opcodes?: Shared;
  notes?: Shared;
  runs?: number;
  /** The problem of the benchmark's figure. */
  peak?: Shared;
  best?: PackedPoint[];
  lacks?: { problem: Shared; reason: Shared }[];
  sweep?: { axis: string; peakAt: number; lines: ({ name: Shared; x: Shared } & Partial<Record<Rate, number[]>>)[] };
  tunings?: { problem: Shared; params: Shared; ms?: number; interval?: number[]; registers?: number; reason?: Shared }[];
  derived?: Derived;
  accuracy?: { ulps?: number; absolute?: number; isExhaustive?: boolean; bound?: number };
  vendor?: { expected: number; source: Shared; verdict: Shared };
  spread?: Spread;
  energy?: { watts?: number; perOp?: number; perByte?: number };
  soak?: { burst?: number; sustained?: number; launches: number; checked_launches: number; intervals?: SoakInterval[] };
}

interface Row extends Omit<PackedRow, "kind" | "peak" | "best"> {
  id: string;
  kind: Kind;
  card: Card;
  /** By problem. */
  best: Map<Shared, Point>;
  peak?: Point;
}

interface PackedPoint extends Partial<Record<Rate, number>> {
  problem: Shared;
  tuning: Shared;
  samples: number;
  interval?: number[];
  mhz?: number;
  clockSource?: Shared;
  launch?: Shared;
  deviceMs?: number;
  wallMs?: number;
  verdict?: Shared;
}

interface Point extends Omit<PackedPoint, "tuning" | "clockSource" | "launch" | "verdict"> {
  tuning: Params;
  clockSource?: string;
  launch?: string;
  verdict?: string;
}

/** These keys are those of a result file. */
interface Derived {
  warps_needed?: number;
  ilp_needed?: number;
  most_warps?: number;
  latency_clocks?: number;
  cache_levels?: { size_bytes?: number; latency_clocks?: number; latency_seconds: number }[];
  instruction_caches?: { instructions: number[] }[];
  roofline?: { ridge_ops_per_byte: number; bytes_per_second: number; ops_per_second: number };
  overlap?: number;
  units?: { classes: string[]; rate: number }[];
}

interface Spread {
  count: number;
  spread: number;
  range: number[];
}

interface SoakInterval {
  end_seconds: number;
  figure?: number;
  clock_mhz?: number;
  watts?: number;
  temperature_c?: number;
  throttling?: string;
}

/** A benchmark, with the problem and the rate at which the cards are compared. */
interface Compared {
  kind: Kind;
  problem: Shared;
  rate: Rate;
}

interface Ranked {
  row: Row;
  point: Point;
}

/** Keys of the URL's fragment, with their values. */
type View = Record<string, string | number>;

/** A piece of the page. `read` has the keys of the view that it used when it was last drawn. */
interface Part {
  host: HTMLElement;
  draw: () => Content;
  hasLinks: boolean;
  read: Map<string, string | null> | null;
}

/** The children of an element. Null, false and empty texts are left out. */
type Content = Node | string | number | boolean | null | undefined | Content[];
type Choice = [value: string, text?: string] | string[];

/** The CSV file gets the value. */
interface StyledCell {
  value: string | number;
  shown?: Content;
  className?: string;
}
type Cell = StyledCell | string | number | null | undefined;

interface Table {
  id: string;
  title: string;
  columns: Cell[];
  rows: Cell[][];
  after?: (index: number) => Content;
  limit?: number;
  csv?: () => Cell[][];
}

type ChartPoint = [x: number, y: number, hoverText?: string];
type Bar = [labelIndex: number, value: number, ...hoverLines: Content[]];

/** Any other key is passed on to Plotly. */
interface Trace {
  name: string;
  x?: number[];
  y?: number[];
  marker?: { color: string; symbol?: string; [key: string]: unknown };
  line?: { dash?: string; [key: string]: unknown };
  [key: string]: unknown;
}

/** The title and the labels are plain texts. Any other key is passed on to Plotly. */
interface Axis {
  title?: string;
  labels?: string[];
  [key: string]: unknown;
}

/** An element, and its distance from the top of the screen. */
interface Place {
  id: string;
  top: number;
}

interface Chart {
  id?: string;
  heading: string;
  caption: string;
  traces: Trace[];
  layout: { height?: number; xaxis: Axis; yaxis: Axis; [key: string]: unknown };
}

declare const Plotly: {
  newPlot(plot: Element, traces: object[], layout: object, settings: object): void;
  purge(plot: Element): void;
  toImage(figure: object, settings: object): Promise<string>;
};
