/** One network in every dialect: C has the parents A (x, y) and B (p, q, r), and these rows. */
export const ROWS = [0.1, 0.9, 0.2, 0.8, 0.3, 0.7, 0.4, 0.6, 0.5, 0.5, 0.75, 0.25];

const fastest = ROWS.join(' ');
const slowest = '0.1 0.2 0.3 0.4 0.5 0.75 0.9 0.8 0.7 0.6 0.5 0.25';
const STATES = { A: ['x', 'y'], B: ['p', 'q', 'r'], C: ['t', 'f'] };
const each = (line) =>
  Object.entries(STATES)
    .map(([name, states]) => line(name, states))
    .join('\n');
const inQuotes = (states) => states.map((state) => `"${state}"`);

const bif = `network n {\n}\n${each((name, states) => `variable ${name} { type discrete [ ${states.length} ] { ${states.join(', ')} }; }`)}
probability ( A ) { table 0.5, 0.5; }
probability ( B ) { table 0.2, 0.3, 0.5; }`;

const xmlbif = (root, state, definition, table) => `${root}<NETWORK><NAME>n</NAME>
${each((name, states) => `<VARIABLE><NAME>${name}</NAME>${states.map((s) => `<${state}>${s}</${state}>`).join('')}</VARIABLE>`)}
<${definition}><FOR>A</FOR><TABLE>0.5 0.5</TABLE></${definition}>
<${definition}><FOR>B</FOR><TABLE>0.2 0.3 <!-- last --> 0.5</TABLE></${definition}>
<${definition}><FOR>C</FOR><GIVEN>A</GIVEN><GIVEN>B</GIVEN><TABLE>${table}</TABLE></${definition}>
</NETWORK></BIF>\n`;

const dsc = `belief network "n"
${each((name, states) => `node ${name} { name : "a; }"; type : discrete [ ${states.length} ] = { ${inQuotes(states).join(', ')} }; }`)}
probability ( A ) { 0.5, 0.5; }
probability ( B ) { 0.2, 0.3, 0.5; }`;

const cpt = (name, body) =>
  `<cpt id="${name}">${STATES[name].map((state) => `<state id="${state}"/>`).join('')}${body}</cpt>`;

export const dialects = {
  'rows.bif': `${bif}
probability ( C | A, B ) {
  (x, p) 0.1, 0.9;
  (y, p) 0.4, 0.6;
  (x, q) 0.2, 0.8; (y, q) 0.5, 0.5; (x, r) 3e-1, .7; (y, r) 0.75, 0.25;
}\n`,
  'layers.bif': `probability ( C | A B ) { /* before its variables */
  (* p) 0.4 0.6; (x p) 0.1 0.9; (x q) 0.2 0.8; (x r) 0.3 0.7; (y r) 0.75 0.25; // all but one
  default 0.5 0.5; table 1 1 1 1 1 1 0 0 0 0 0 0; property note = it's "a; b" (free) text;
}\n${bif}\n`,
  'javabayes.bif': `${bif.replaceAll(',', '').replace(/\b[ABCxypqrtf]\b/g, '"$&"')}\nprobability ( "C" "A" "B" ) { table ${slowest} ; }\n`,
  'v03.xml': xmlbif(
    '<?xml version="1.0"?>\n<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> <!ENTITY who "me"> ]>\n<BIF VERSION="0.3">',
    'OUTCOME',
    'DEFINITION',
    fastest,
  ),
  'v02.xml': xmlbif('<?XML VERSION="1.0"?>\n<BIF>', 'VALUE', 'PROBABILITY', slowest),
  'genie.xdsl': `<smile id="n"><nodes>
${cpt('A', '<probabilities>0.5 0.5</probabilities>')}
${cpt('B', '<probabilities>0.2 0.3 0.5</probabilities>')}
${cpt('C', `<parents>A B</parents><probabilities>${fastest}</probabilities>`)}
</nodes></smile>\n`,
  'counts.net': `net { text = "a \\"b\\"; 100%"; }
${each((name, states) => `node ${name} { states = (${inQuotes(states).join(' ')}); position = (1 2); }`)}
potential (A) { data = (1 1); }
potential (B |) { }
potential (C | A B) { data = (((1 9) (2 8) (3 7)) % A = x
  ((2 3) (7 7) (3 1))); experience = ((1 1 1) (1 1 1)); }\n`,
  'keys.dsc': `${dsc}
probability ( C | A, B ) { default : 0.5, 0.5; (0, 0) : 0.1, 0.9; (1, 0) : 0.4, 0.6; (0, 1) : 0.2, 0.8; (0, 2) : 0.3, 0.7; (1, 2) : 0.75, 0.25; }\n`,
  'zeros.dsc': `${dsc}\nprobability ( C | A, B ) { ${fastest.replace(/(\S+) (\S+)/g, '(0, 0) : $1, $2;')} }\n`,
  'bayes.uai': `BAYES\n3\n2 3 2\n3\n3 0 1 2 # C\n1 0\n1 1\n12\n${fastest}\n2\n0.5 0.5\n3\n0.2 0.3 0.5\n`,
  'own.json': `{ "version": 1, "variables": {
"A": { "states": ["x", "y"], "table": [0.5, 0.5] },
"B": { "states": ["p", "q", "r"], "table": [0.2, 0.3, 0.5] },
"C": { "states": ["t", "f"], "parents": ["A", "B"], "table": { "x": [[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], "y": { "p": 0.4, "q": 0.5, "r": 0.75 } } }
} }\n`,
};

export const huginGaussian = `class Example { inputs = ();
discrete node D { states = ("a" "b"); } continuous node X { } continuous node Y { }
potential (D) { data = (0.5 0.5); } potential (X) { data = normal(0, 1); }
potential (Y | D X) { data = (normal(-1-0.5*X, 9) normal (X + 2, 2.5e-1)); } }\n`;

const onOff = '<state id="on"/><state id="off"/>';
export const dynamicXdsl = `<smile id="n"><nodes>
<cpt id="Start" dynamic="anchor">${onOff}<probabilities>0.5 0.5</probabilities></cpt>
<deterministic id="S" dynamic="plate">${onOff}<parents>Start</parents><resultingstates>off on</resultingstates></deterministic>
<noisymax id="End" dynamic="terminal">${onOff}<parents>S</parents><strengths>1 0</strengths><parameters>0.6 0.4 0 1 0.1 0.9</parameters></noisymax>
</nodes><dynamic numslices="3">
<cpt id="S" order="2"><parents>S</parents><probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6</probabilities></cpt>
<cpt id="S" order="1"><parents>S</parents><probabilities>0.7 0.3 0.4 0.6</probabilities></cpt>
</dynamic></smile>\n`;

export const bnlearnJson = JSON.stringify({
  nodes: ['A', 'B', 'X', 'Y'],
  cpds: {
    A: { type: 'discrete', parents: [], levels: ['x', 'y'], cpt: { y: 0.75, x: 0.25 } },
    B: {
      type: 'discrete',
      parents: 'A',
      levels: ['p', 'q', 'r'],
      cpt: { 'A=y': { p: 0, q: 0, r: 1 }, 'A=x': { p: 1, q: 0, r: 0 } },
    },
    X: { parents: [], coefficients: { '(Intercept)': [2] }, variance: [9] },
    Y: {
      type: 'cgnode',
      parents: ['A', 'X', 'B'],
      dlevels: { A: STATES.A, B: STATES.B },
      coefficients: { X: [1, 1, 1, 1, 1, 1], '(Intercept)': { ...[0, 1, 2, 3, 4, 5] } },
      sd: [9, 9, 9, 9, 9, 9],
    },
  },
});
