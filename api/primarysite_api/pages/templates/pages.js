const one = (selector, within = document) => within.querySelector(selector);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

async function post(address, body) {
  const response = await fetch(address, { method: "POST", body }).catch(() => {
    throw new Error("The server did not answer, or a file could not be read.");
  });
  if (response.ok) return response;
  const fault = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new Error(fault.detail);
}

function inLocalTime(within) {
  for (const time of within.querySelectorAll("time")) {
    time.title = time.textContent;
    // Sweden writes dates as ISO 8601 does.
    time.textContent = new Date(time.dateTime).toLocaleString("sv").slice(0, 16);
  }
}

function signIn(form) {
  async function send(secret) {
    try {
      await post("/sign-in", secret);
      location.replace(form.dataset.next);
    } catch (error) {
      one(".fault", form).textContent = error.message;
    }
  }
  function followLink() {
    const code = location.hash.slice(1);
    history.replaceState(null, "", location.pathname + location.search);
    if (code) send(code);
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    send(one("#token").value);
  };
  onhashchange = followLink;
  followLink();
}

async function keepLive(region) {
  const focusable = () => [...region.querySelectorAll("a, [tabindex]")];
  async function refresh() {
    const response = await fetch(location.href);
    const fresh = one("#live", new DOMParser().parseFromString(await response.text(), "text/html"));
    inLocalTime(fresh);
    if (fresh.innerHTML === region.innerHTML || !getSelection().isCollapsed) return;
    const focused = focusable().indexOf(document.activeElement);
    const scrolled = one(".scroll", region)?.scrollLeft ?? 0;
    region.replaceChildren(...fresh.childNodes);
    one(".scroll", region)?.scrollTo(scrolled, 0);
    focusable()[focused]?.focus({ preventScroll: true });
  }
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 1000 * region.dataset.seconds));
    if (document.hidden) continue;
    one("#stale").textContent = await refresh().then(() => "", () => "This is no longer up to date. Reload the page.");
  }
}

function showReports({ reports, notes }) {
  const result = one("#result");
  const [choice, frame, link] = ["select", "iframe", "a"].map((tag) => one(tag, result));
  choice.replaceChildren(...reports.map((report) => new Option(report.title)));
  choice.onchange = () => {
    const report = reports[choice.selectedIndex];
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob([report.html], { type: "text/html" }));
    link.download = report.file;
    frame.srcdoc = report.html;
  };
  frame.onload = onresize = () => (frame.style.height = `${frame.contentDocument.body.scrollHeight + 48}px`);
  one("#print").onclick = () => frame.contentWindow.print();
  one("ul", result).replaceChildren(...notes.map((note) => element("li", { textContent: note })));
  one("details", result).hidden = !notes.length;
  result.hidden = false;
  choice.onchange();
  choice.focus({ preventScroll: true });
  result.scrollIntoView();
}

function takeFiles(form) {
  const files = new Set();
  const [picker, zone, fault, state, button] = ["[type=file]", ".drop", ".fault", "[role=status]", ".large"].map(
    (selector) => one(selector, form),
  );
  function add(added) {
    for (const file of added) {
      const chip = element("li");
      const remove = element("button", { type: "button", textContent: `${file.name} ✕`, title: "Remove this file" });
      remove.onclick = () => {
        files.delete(file);
        chip.remove();
        picker.focus();
      };
      files.add(file);
      chip.append(remove);
      one("#chosen").append(chip);
    }
  }
  async function classify() {
    if (!files.size) throw new Error("Choose at least one file.");
    if ([...files].reduce((bytes, file) => bytes + file.size, 0) > form.dataset.largest) {
      throw new Error("The files are too large for this page. Compress them, or use `primarysite classify`.");
    }
    const body = new FormData();
    for (const file of files) body.append("files", file);
    const options = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
    showReports(await (await post(`/classify?${options}`, body)).json());
  }
  picker.onchange = () => {
    add(picker.files);
    picker.value = "";
  };
  // On the whole page: a file that missed the zone would replace it.
  ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  ondragleave = () => zone.classList.remove("over");
  ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    add(event.dataTransfer.files);
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    one("#result").hidden = button.disabled = true;
    [fault.textContent, state.textContent] = ["", "Classifying…"];
    await classify().catch((error) => (fault.textContent = error.message));
    [button.disabled, state.textContent] = [false, ""];
  };
}

inLocalTime(document);
for (const [id, start] of Object.entries({ "sign-in": signIn, live: keepLive, upload: takeFiles })) {
  if (document.getElementById(id)) start(document.getElementById(id));
}
