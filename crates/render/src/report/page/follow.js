// Under `--watch`, the page loads its own file in a hidden frame, and that copy passes up the file's
// time and any newer data. A file cannot fetch another, and a reload would lose the reader's place.
{
  const PAUSE_MS = 1000;
  const PATIENCE_MS = 10000;
  let version = document.querySelector("meta[name=version]")?.getAttribute("content");
  let touched = Date.parse(document.lastModified);
  const seen = new URLSearchParams(location.search).get("seen");
  const origin = location.protocol === "file:" ? "*" : location.origin;

  /** @param {string} [data] */
  const tell = (data) => dispatchEvent(new CustomEvent("looked", { detail: { data, touched } }));

  const look = () => {
    const frame = document.createElement("iframe");
    const done = new AbortController();
    /** @param {string} [data] */
    const end = (data) => {
      clearTimeout(limit);
      done.abort();
      frame.remove();
      setTimeout(look, PAUSE_MS);
      tell(data);
    };
    const limit = setTimeout(() => end(), PATIENCE_MS);
    /** @param {MessageEvent<Look & { version: string }>} message */
    const hear = ({ source, data }) => {
      if (source !== frame.contentWindow) return;
      ({ version, touched } = data);
      end(data.data);
    };
    addEventListener("message", hear, { signal: done.signal });
    frame.hidden = true;
    frame.src = `${location.pathname}?seen=${version}&at=${Date.now()}`;
    document.body.append(frame);
  };

  if (seen === null) {
    addEventListener("load", () => {
      tell();
      setTimeout(look, PAUSE_MS);
    });
  } else if (seen === version) {
    stop();
    parent.postMessage({ version, touched }, origin);
  } else {
    addEventListener("DOMContentLoaded", () => {
      const data = document.getElementById("data")?.textContent;
      parent.postMessage({ version, touched, data }, origin);
    });
  }
}
