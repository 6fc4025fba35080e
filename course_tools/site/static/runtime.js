// The worker that runs answers, one at a time. The page ends it to stop an endless loop.
const MOST_PRINTED = 4000; // characters
let python, printed;

const fail = (error) => postMessage({ failed: String(error?.message ?? error).slice(0, 200) });

// Pyodide tells of no progress, and waits for ever on a file that is missing. So watch its fetches.
function watchFetches() {
  const plainFetch = fetch;
  let loaded = 0;
  const count = (chunk, stream) => {
    postMessage({ loaded: (loaded += chunk.length) });
    stream.enqueue(chunk);
  };
  self.fetch = async (address) => {
    try {
      const response = await plainFetch(address, { cache: "no-cache" });
      if (!response.ok) throw new Error(`${response.status} for ${response.url}`);
      const body = response.body.pipeThrough(new TransformStream({ transform: count }));
      const headers = { "Content-Type": "application/wasm" }; // a server may not know this type
      return new Response(await new Response(body).arrayBuffer(), { headers });
    } catch (error) {
      fail(error);
      throw error;
    }
  };
}

function output() {
  const decoder = new TextDecoder();
  const write = (bytes) => {
    if (printed <= MOST_PRINTED) {
      const text = decoder.decode(bytes, { stream: true });
      const kept = text.slice(0, MOST_PRINTED - printed);
      printed += text.length;
      postMessage({ printed: kept === text ? text : `${kept}\n… The rest is not shown.` });
    }
    return bytes.length;
  };
  return { write, isatty: false };
}

async function load(folder) {
  watchFetches();
  const [pyodide, ...archives] = await Promise.all([
    import(`${folder}pyodide.mjs`).then(({ loadPyodide }) =>
      loadPyodide({ indexURL: folder, env: { PYTHONUNBUFFERED: "1", NO_COLOR: "1" } }),
    ),
    ...["numpy.zip", "checks.zip"].map(async (name) => (await fetch(folder + name)).arrayBuffer()),
  ]);
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const archive of archives) pyodide.unpackArchive(archive, "zip", { extractDir });
  pyodide.setStdin({ error: true });
  pyodide.setStdout(output());
  pyodide.setStderr(output());
  return pyodide.runPython(`
    import json
    from course_tools.exercises._page import attempt
    lambda *given: json.dumps(attempt(*given))
  `);
}

onmessage = async ({ data: { folder, name, code, above } }) => {
  try {
    const attempt = await (python ??= load(folder));
    printed = 0;
    postMessage({ running: true });
    postMessage({ result: JSON.parse(attempt(name, code, above)) });
  } catch (error) {
    fail(error);
  }
};
