// Keeps the page current by asking the server for it again and applying the
// difference. Nothing here builds markup, and the page works without it.

const POLL_MS = 1000;
const TYPING_MS = 150;
const TIMEOUT_MS = 8000;

const byId = (id) => document.getElementById(id);
const form = byId("filter");

let paused = false;
let timer;
let request; // the AbortController of the poll under way
let shown = location.search; // the query that the rows on the page are for

function schedule(delay) {
	clearTimeout(timer);
	request?.abort();
	// A paused page still follows its filters.
	if (!document.hidden && (!paused || shown !== location.search)) timer = setTimeout(poll, delay);
}

async function poll() {
	const { signal } = (request = new AbortController());
	let trouble = "";
	try {
		const url = new URL(location.href);
		url.searchParams.set("poll", "1");
		const response = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
		const next = new DOMParser().parseFromString(await response.text(), "text/html");
		if (next.querySelector("#view[data-live]")) update(next);
		else trouble = `It sent something else (HTTP ${response.status}): you may need to reload and sign in.`;
	} catch {
		if (signal.aborted) return;
		trouble = "It does not answer.";
	}
	setText(byId("lost-why"), trouble);
	byId("lost").hidden = !trouble;
	showState();
	schedule(POLL_MS);
}

function showState() {
	const state = paused ? "paused" : !byId("lost").hidden ? "offline" : byId("down") ? "no Redis" : "live";
	byId("state").dataset.state = state;
	setText(byId("state"), state);
	setText(byId("pause"), paused ? "Resume" : "Pause");
}

// Rewriting the same text would make a screen reader say it again.
function setText(node, text) {
	if (node.textContent !== text) node.textContent = text;
}

function update(next) {
	const held = shown === location.search ? [...document.querySelectorAll(".row")].filter(inUse) : [];
	const restore = [...document.querySelectorAll(".pane")].map((pane) => anchor(pane, held));
	for (const region of document.querySelectorAll("[data-live]")) morph(region, next.getElementById(region.id), held);
	for (const scrollBack of restore) scrollBack?.();
	document.title = next.title;
	shown = location.search;
}

function selected(node) {
	const selection = getSelection();
	return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

const inUse = (row) => row.open || row.contains(document.activeElement) || selected(row);

// anchor returns a function that scrolls the row being read back to where it is now.
function anchor(pane, held) {
	const scrolls = getComputedStyle(pane).overflowY !== "visible";
	const frame = scrolls ? pane.getBoundingClientRect() : { top: 0, bottom: innerHeight };
	const row = held.find((row) => {
		const box = row.getBoundingClientRect();
		const reading = row.open || selected(row) || row.querySelector(":focus-visible");
		return reading && pane.contains(row) && box.bottom > frame.top && box.top < frame.bottom;
	});
	if (!row) return;
	const { top } = row.getBoundingClientRect();
	return () => (scrolls ? pane : window).scrollBy(0, row.getBoundingClientRect().top - top);
}

// morph makes node look like next. Elements are matched by ID, and others in
// order. The held rows stay even if the server has dropped them.
function morph(node, next, held) {
	if (node.isEqualNode(next)) return;
	if (node.nodeType === Node.TEXT_NODE) {
		if (!selected(node)) node.data = next.data;
		return;
	}
	for (const name of new Set([...node.getAttributeNames(), ...next.getAttributeNames()])) {
		const value = next.getAttribute(name);
		if (name === "open" || value === node.getAttribute(name)) continue;
		if (value === null) node.removeAttribute(name);
		else node.setAttribute(name, value);
	}

	const spare = Map.groupBy(node.childNodes, keyOf);
	const children = [...next.childNodes].map((child) => {
		const old = spare.get(keyOf(child))?.shift();
		if (old) morph(old, child, held);
		return old ?? child;
	});
	const holds = (child) => held.some((row) => child.contains(row));
	for (const child of [...spare.values()].flat()) if (!holds(child)) child.remove();

	// Moving a node loses its focus and selection, so the others go around it.
	let cursor = node.firstChild;
	for (const child of children) {
		const after = cursor?.compareDocumentPosition(child) & Node.DOCUMENT_POSITION_FOLLOWING;
		if (child === cursor) cursor = child.nextSibling;
		else if (!holds(child)) node.insertBefore(child, cursor);
		else if (after) cursor = child.nextSibling;
	}
}

const keyOf = (node) => node.id || `${node.nodeName}.${node.classList?.[0]}`;

function applyFilter(delay) {
	const fields = [...new FormData(form)].filter(([, value]) => value);
	history.replaceState(null, "", `?${new URLSearchParams(fields)}`);
	schedule(delay);
}

form.addEventListener("input", () => applyFilter(TYPING_MS));
form.addEventListener("submit", (event) => {
	event.preventDefault();
	applyFilter(0);
});
byId("pause").addEventListener("click", () => {
	paused = !paused;
	showState();
	schedule(0);
});
document.addEventListener("visibilitychange", () => schedule(0));
document.addEventListener("keydown", (event) => {
	if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target === form.elements.q) return;
	event.preventDefault();
	form.elements.q.focus();
});

byId("pause").hidden = false;
showState();
schedule(POLL_MS);
