
// The URL is the view. The script asks the server for the rows that have changed in
// it, and builds no markup of its own. The page works without it.

const POLL_MS = 1000;
const HIDDEN_MS = 60_000; // the server keeps the data of a paused page only while it asks
const TYPING_MS = 150;
const TIMEOUT_MS = 8000;
const MAX_VERSIONS = 8; // each server behind a load balancer knows the one that it sent last
const MAX_OPEN = 50;

const form = byId("filter");
const { visit, version, at } = document.body.dataset;

// The lists as the server sent them, by version, the newest last.
const versions = new Map();
let latest = {};

let snapshot = at; // the ID of the data on the page
let shown = location.search; // the query that it is for
let reveal = false; // the reader has moved to another view, and is yet to be shown its start
let typing = false; // the newest entry of the history is the text being typed
let paused = false;
let timer;
let request; // the AbortController of the poll under way

function schedule(delay) {
	clearTimeout(timer);
	request?.abort();
	if (!document.hidden) timer = setTimeout(poll, delay);
	else if (paused) timer = setTimeout(poll, HIDDEN_MS);
}

async function poll() {
	const { signal } = (request = new AbortController());
	const state = new URLSearchParams({ poll: visit, "poll.have": [...versions.keys()] });
	if (placeIn(lines)) state.set("poll.reading", 1);
	if (paused) state.set("poll.paused", snapshot);
	let update;
	let trouble = "It does not answer.";
	try {
		const url = `${location.origin}${location.pathname}${location.search || "?"}&${state}`;
		const response = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
		trouble = `It sent something else (HTTP ${response.status}): you may need to reload and sign in.`;
		update = await response.json();
	} catch {
		if (signal.aborted) return;
	}
	const answered = Boolean(update?.version && update.lists);
	setText(byId("lost-why"), answered ? "" : trouble);
	byId("lost").hidden = answered;
	schedule(POLL_MS);
	if (answered) apply(update);
	showState();
}

function parseRow(html) {
	const template = document.createElement("template");
	template.innerHTML = html;
	return template.content.firstElementChild;
}

function apply(update) {
	const base = versions.get(update.base);
	latest = { ...latest, ...base };
	for (const [id, pieces] of Object.entries(update.lists)) {
		latest[id] = pieces.flatMap(({ row, start, end }) => (row ? parseRow(row) : base[id].slice(start, end)));
	}
	versions.set(update.version, latest);
	if (versions.size > MAX_VERSIONS) versions.delete(versions.keys().next().value);

	const moved = shown !== location.search;
	byId("unheld").hidden = !(paused && moved && !update.at);
	if (!update.at || (paused && !moved)) {
		showLists({ notices: latest.notices });
	} else {
		const anew = reveal ? [byId("messages"), lines] : [];
		setNow((snapshot = update.at));
		showLists(latest, anew);
		if (reveal) showStart(anew);
		[shown, reveal] = [location.search, false];
		scrolling.forEach(setTabStops);
	}
	document.title = update.title;
}

const openIDs = () => new URLSearchParams(location.search).get("open")?.split(",").filter(Boolean) ?? [];

// showStart opens the rows that the URL names, and goes to them or else to the newest.
function showStart(lists) {
	const open = openIDs();
	for (const details of document.querySelectorAll(".row > details")) details.open = open.includes(details.parentNode.id);
	lists.toReversed().forEach(toTop);
	for (const id of [...open, location.hash.slice(1)]) {
		const node = byId(id);
		node?.scrollIntoView({ block: node.matches(".row") && node.offsetHeight < innerHeight / 2 ? "center" : "start" });
	}
}

function showState() {
	const above = linesAbove();
	const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
	byId("newest").hidden = !above.lines;
	byId("newest").classList.toggle("error", above.errors > 0);
	setText(byId("newest"), `${plural(above.lines, "line")} above${above.errors ? `, ${plural(above.errors, "error")}` : ""}`);

	const trouble = !byId("lost").hidden ? "offline" : byId("down") && "no Redis";
	const state = paused ? "paused" : trouble || (above.lines ? "reading" : "live");
	byId("state").dataset.state = state;
	setText(byId("state"), state);
	setText(byId("pause"), paused ? "Resume" : "Pause");
}

// withParameters returns the page's URL with some parameters set, or removed if they are empty.
// The others stay as they are, since they may be the application's.
function withParameters(values) {
	const kept = location.search.slice(1).split("&").filter((pair) => pair && !Object.hasOwn(values, pair.split("=")[0]));
	const set = Object.entries(values).filter(([, value]) => value);
	return `?${[...kept, ...set.map(([key, value]) => `${key}=${encodeURIComponent(value).replaceAll("%2C", ",")}`)].join("&")}`;
}

// go shows another view, in an entry of the history of its own unless the reader is typing on.
function go(url, delay = 0) {
	history[typing && delay ? "replaceState" : "pushState"](null, "", url);
	typing = delay > 0;
	reveal = true;
	schedule(delay);
}

function showControls() {
	const parameters = new URLSearchParams(location.search);
	form.elements.level.value = parameters.get("level")?.replace(/^debug$/, "") ?? "";
	form.elements.q.value = parameters.get("q") ?? "";
	inUTC = parameters.get("zone")?.toLowerCase() === "utc";
	localize(document);
	setText(byId("zone"), zoneAt(new Date(now)));
}

const filtered = () => withParameters({ level: form.elements.level.value, q: form.elements.q.value, open: "" });

form.elements.level.addEventListener("input", () => go(filtered()));
form.elements.q.addEventListener("input", () => go(filtered(), TYPING_MS));
form.elements.q.addEventListener("change", () => (typing = false));
form.addEventListener("submit", (event) => event.preventDefault());

document.addEventListener("click", (event) => {
	const href = event.target.closest("a")?.getAttribute("href");
	if (!href || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
	event.preventDefault();
	if (href.startsWith("#")) {
		const section = byId(href.slice(1));
		section.scrollIntoView();
		section.querySelector(".pane :is(summary, a):not([tabindex='-1'])")?.focus({ preventScroll: true });
	} else {
		go(href);
		showControls();
	}
});

addEventListener("popstate", () => {
	[typing, reveal] = [false, true];
	showControls();
	schedule(0);
});

// The event does not bubble, so it is caught on its way down.
document.addEventListener("toggle", ({ target }) => {
	const row = target.parentNode;
	if (!row?.matches(".row") || reveal || target.open === openIDs().includes(row.id)) return;
	const others = openIDs().filter((id) => id !== row.id);
	history.replaceState(null, "", withParameters({ open: (target.open ? [...others, row.id] : others).slice(-MAX_OPEN).join() }));
	typing = false;
	schedule(0);
}, true);

function goToNewest() {
	document.activeElement.blur();
	getSelection().removeAllRanges();
	toTop(lines);
	showState();
}

byId("newest").addEventListener("click", goToNewest);
byId("pause").addEventListener("click", () => {
	paused = !paused;
	showState();
	schedule(0);
});
byId("zone").addEventListener("click", () => {
	history.replaceState(null, "", withParameters({ zone: inUTC ? "" : "utc" }));
	showControls();
	schedule(0);
});
document.addEventListener("scroll", showState, true);
document.addEventListener("visibilitychange", () => schedule(0));
document.addEventListener("keydown", (event) => {
	if (event.ctrlKey || event.metaKey || event.target === form.elements.q) return;
	if (event.key === "Escape") goToNewest();
	if (event.key === "/") {
		event.preventDefault();
		form.elements.q.focus();
	}
});

for (const list of document.querySelectorAll("[data-list]")) {
	latest[list.id] = [...list.children].map((node) => sources.set(node, node.cloneNode(true)).get(node));
}
versions.set(version, latest);
now = Number(at) || now;
for (const button of document.querySelectorAll("header button")) button.hidden = false;
showControls();
showStart([]);
scrolling.forEach(setTabStops);
showState();
schedule(POLL_MS);
