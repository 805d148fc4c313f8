// Times arrive in UTC, the same for every page. These put them in the reader's zone.

let inUTC = false;
let now = Date.now(); // when the data on the page was read

const zoneNames = new Intl.DateTimeFormat(undefined, { timeZoneName: "short" });
const ages = new Intl.RelativeTimeFormat("en", { style: "narrow" });

const zoneAt = (date) => (inUTC ? "UTC" : zoneNames.formatToParts(date).find((part) => part.type === "timeZoneName").value);

// wall returns the date and the time on the reader's wall, as in ["2027-01-02", "15:04:05.000"].
const wall = (date) => split(new Date(date - (inUTC ? 0 : date.getTimezoneOffset() * 60_000)));
const split = (date) => date.toISOString().slice(0, -1).split("T");

function age(date) {
	const seconds = (now - date) / 1000;
	if (seconds < -60) return "in the future";
	if (seconds < 2) return "now";
	const units = [["day", 86400, 2], ["hour", 3600, 1], ["minute", 60, 1], ["second", 1, 1]];
	const [unit, size] = units.find(([, size, least]) => seconds >= size * least);
	return ages.format(-Math.floor(seconds / size), unit);
}

function spell(date, form) {
	const [day, time] = wall(date);
	const [utcDay, utcTime] = split(date);
	if (form === "age") return age(date);
	if (form === "full") {
		const utc = time === utcTime ? "" : ` (${day === utcDay ? "" : `${utcDay} `}${utcTime} UTC)`;
		return `${day} ${time} ${zoneAt(date)}${utc}`;
	}
	const short = time.slice(0, form === "second" ? 8 : 5);
	return form === "tick" || day === wall(new Date(now))[0] ? short : `${day} ${short}`;
}

function localize(root, selector = "time") {
	for (const time of root.querySelectorAll(selector)) {
		const date = new Date(time.dateTime);
		if (!isNaN(date)) setText(time, spell(date, time.className));
	}
	return root;
}

// setNow brings the ages up to date, and at midnight the dates too.
function setNow(ms) {
	const sameDay = wall(new Date(now))[0] === wall(new Date(ms))[0];
	now = ms;
	localize(document, sameDay ? "time.age" : "time");
}

// Rewriting the same text would end a selection, and make a screen reader say it again.
function setText(node, text) {
	if (node.textContent !== text) node.textContent = text;
}
