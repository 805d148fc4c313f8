
// These bring the lists up to date without disturbing what is being read.

const MAX_ROWS = 1000; // in a list that is held

const byId = (id) => document.getElementById(id);
const lines = byId("lines");
const scrolling = [byId("service-rows"), byId("messages"), lines];
const sources = new WeakMap(); // of each row on the page, the row from the server that it shows

let evicted = { lines: 0, errors: 0 }; // that passed above the reader, and are not kept

function selected(node) {
	const selection = getSelection();
	return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

const inUse = (row) => row.querySelector(":scope > details[open], :focus-visible") || selected(row);

// scrollerOf returns a list's pane or, in one column, what holds all the panes.
function scrollerOf(list) {
	const pane = list.closest(".pane");
	return getComputedStyle(pane).overflowY === "visible" ? byId("view") : pane;
}

const topOf = (node) => node.getBoundingClientRect().top;

function inView(node, scroller) {
	const box = node.getBoundingClientRect();
	const frame = scroller.getBoundingClientRect();
	return box.bottom > frame.top + 1 && box.top < frame.bottom;
}

// placeIn returns the row that the reader of a list is at, if it is being read:
// the one in use or, once the list is scrolled, the first in view.
function placeIn(list) {
	const scroller = scrollerOf(list);
	const rows = [...list.children].filter((row) => inView(row, scroller));
	return rows.find(inUse) ?? (topOf(list) < topOf(scroller) - 1 ? rows[0] : undefined);
}

// toTop scrolls back to the start of a list's section, if that is out of sight above.
function toTop(list) {
	const scroller = scrollerOf(list);
	if (scroller.matches(".pane")) scroller.scrollTop = 0;
	else scroller.scrollTop += Math.min(topOf(list.closest("section")) - topOf(scroller), 0);
}

// showLists puts lists of rows on the page, and scrolls so that what is being read
// stays where it is. The lists in anew keep nothing of what they showed.
function showLists(lists, anew = []) {
	const places = new Map(scrolling.filter((list) => !anew.includes(list)).map((list) => [list, placeIn(list)]));
	const view = byId("view");
	const heading = view.scrollTop > 0 && [...view.querySelectorAll(".head")].find((head) => inView(head, view));
	// Of the places in one scroller, the last to be set wins.
	const anchors = new Map(heading ? [[view, heading]] : []);
	for (const [list, row] of places) if (row) anchors.set(scrollerOf(list), row);
	for (const [list, row] of places) if (row && inUse(row)) anchors.set(scrollerOf(list), row);
	const tops = new Map([...anchors.values()].map((node) => [node, topOf(node)]));

	for (const [id, rows] of Object.entries(lists)) {
		const list = byId(id);
		if (places.get(list)) hold(list, rows, places.get(list));
		else follow(list, rows, anew.includes(list));
	}

	for (const [scroller, node] of anchors) {
		const shift = topOf(node) - tops.get(node);
		// A list too short to scroll is made longer.
		if (lines.contains(node)) lines.style.minHeight = `${scroller.getBoundingClientRect().bottom - topOf(lines) + shift}px`;
		if (shift) scroller.scrollTop += topOf(node) - tops.get(node);
	}
}

// follow makes a list the same as rows. One that is in use stays, unless the list starts anew.
function follow(list, rows, anew) {
	const ids = new Set(rows.map((row) => row.id));
	// Asking for the selection between two removals would lay the page out each time.
	for (const old of [...list.children].filter((old) => !ids.has(old.id) && (anew || !inUse(old)))) old.remove();
	let cursor = list.firstElementChild;
	for (const row of rows) {
		const node = refresh(row);
		// Moving a node loses its focus, so the others go around it.
		if (node !== cursor && !node.contains(document.activeElement)) list.insertBefore(node, cursor);
		else if (node === cursor || cursor?.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING) cursor = node.nextElementSibling;
	}
	if (list === lines) {
		lines.style.minHeight = "";
		evicted = { lines: 0, errors: 0 };
	}
}

// hold adds the rows that are new. The others keep their order, and stay even if
// the server has dropped them, but for those farthest from the reader's place.
function hold(list, rows, place) {
	const ids = new Set(rows.map((row) => row.id));
	if (list === lines && !ids.has(list.firstElementChild.id)) markGapAbove(list.firstElementChild);
	let previous;
	for (const row of rows) {
		const old = byId(row.id);
		// Only a line's marks change, and those tell of the lines that the server has.
		const node = list === lines && old ? old : refresh(row);
		if (!old) list.insertBefore(node, previous ? previous.nextSibling : list.firstChild);
		previous = node;
	}

	const all = [...list.children];
	const here = all.indexOf(place);
	const spare = [...all.keys()].filter((i) => !ids.has(all[i].id) && !inUse(all[i]));
	spare.sort((a, b) => Math.abs(b - here) - Math.abs(a - here));
	const leaving = spare.slice(0, Math.max(all.length - MAX_ROWS, 0));
	const above = list === lines ? leaving.filter((i) => i < here) : [];
	for (const i of leaving) all[i].remove();
	for (const i of above) tally(evicted, all[i]);
	if (above.length) markGapAbove(all[above.at(-1) + 1]);
}

function markGapAbove(row) {
	if (!row.matches(".gap") && !row.previousElementSibling?.matches(".gap")) row.before(byId("gap").content.firstElementChild.cloneNode(true));
}

// linesAbove counts the lines that are out of sight above the reader, and the errors among them.
function linesAbove() {
	const top = topOf(scrollerOf(lines));
	const count = { ...evicted };
	for (const row of lines.querySelectorAll(".line")) {
		if (row.getBoundingClientRect().bottom > top + 1) break;
		tally(count, row);
	}
	return count;
}

function tally(count, row) {
	count.lines += row.matches(".line");
	count.errors += row.matches(".error, .critical");
}

// refresh returns the page's node for a row from the server, up to date or newly made.
function refresh(row) {
	let node = byId(row.id);
	if (sources.get(node) === row) return node;
	const next = localize(document.importNode(row, true));
	if (node) morph(node, next);
	sources.set((node ??= next), row);
	return node;
}

// morph makes node look like next, but for what the reader has opened or selected.
// Children are matched by ID, and those without one in order.
function morph(node, next) {
	if (node.isEqualNode(next)) return;
	if (node.nodeType === Node.TEXT_NODE) {
		if (!selected(node)) node.data = next.data;
		return;
	}
	for (const name of new Set([...node.getAttributeNames(), ...next.getAttributeNames()])) {
		const value = next.getAttribute(name);
		if (name === "open" || name === "tabindex" || value === node.getAttribute(name)) continue;
		if (value === null) node.removeAttribute(name);
		else node.setAttribute(name, value);
	}
	const keyOf = (child) => child.id || `${child.nodeName}.${child.classList?.[0]}`;
	const spare = Map.groupBy(node.childNodes, keyOf);
	let previous;
	for (const child of [...next.childNodes]) {
		const old = spare.get(keyOf(child))?.shift();
		if (old) morph(old, child);
		else node.insertBefore(child, previous ? previous.nextSibling : node.firstChild);
		previous = old ?? child;
	}
	for (const child of [...spare.values()].flat()) child.remove();
}
