
// A list is one stop for Tab, however long it is, and the arrow keys move within it.

const stops = new WeakMap(); // of each list, the row that last had the focus

const rowsOf = (list) => [...list.children].filter((row) => row.querySelector("summary, a"));

function setTabStops(list) {
	const rows = rowsOf(list);
	const last = stops.get(list);
	const scroller = scrollerOf(list);
	const usable = last?.isConnected && (last.contains(document.activeElement) || inView(last, scroller));
	const stop = usable ? last : (rows.find((row) => inView(row, scroller)) ?? rows[0]);
	for (const row of rows) {
		for (const control of row.querySelectorAll("summary, a")) {
			const index = row === stop ? 0 : -1;
			if (control.tabIndex !== index) control.tabIndex = index;
		}
	}
}

for (const list of scrolling) {
	const rowOf = (node) => [...list.children].find((row) => row.contains(node));
	list.addEventListener("focusin", (event) => {
		stops.set(list, rowOf(event.target));
		setTabStops(list);
	});
	list.addEventListener("keydown", (event) => {
		const rows = rowsOf(list);
		const i = rows.indexOf(rowOf(event.target));
		const row = { ArrowUp: rows[i - 1], ArrowDown: rows[i + 1], Home: rows[0], End: rows.at(-1) }[event.key];
		if (!row || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
		event.preventDefault();
		const control = row.querySelector("summary, a");
		control.focus({ preventScroll: true });
		control.scrollIntoView({ block: "nearest" });
	});
}
