// Under `--watch`, the page loads its own file in a hidden frame, and that copy passes newer data
// up. A file cannot fetch another, and a reload would lose the reader's place.
{
  const PAUSE_MS = 1000;
  const PATIENCE_MS = 10000;
  let version = document.querySelector("meta[name=version]")?.getAttribute("content");
  const seen = new URLSearchParams(location.search).get("seen");
  const origin = location.protocol === "file:" ? "*" : location.origin;

  const look = () => {
    const frame = document.createElement("iframe");
    const done = new AbortController();
    const end = () => {
      clearTimeout(limit);
      done.abort();
      frame.remove();
      setTimeout(look, PAUSE_MS);
    };
    const limit = setTimeout(end, PATIENCE_MS);
    /** @param {MessageEvent<{ version: string, data?: string }>} message */
    const hear = ({ source, data }) => {
      if (source !== frame.contentWindow) return;
      version = data.version;
      if (data.data) dispatchEvent(new CustomEvent("newer", { detail: data.data }));
      end();
    };
    addEventListener("message", hear, { signal: done.signal });
    frame.hidden = true;
    frame.src = `${location.pathname}?seen=${version}&at=${Date.now()}`;
    document.body.append(frame);
  };

  if (seen === null) {
    addEventListener("load", () => setTimeout(look, PAUSE_MS));
  } else if (seen === version) {
    stop();
    parent.postMessage({ version }, origin);
  } else {
    addEventListener("DOMContentLoaded", () => {
      parent.postMessage({ version, data: document.getElementById("data")?.textContent }, origin);
    });
  }
}
