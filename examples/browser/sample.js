// Makes up a table of flats and their rents. It is the same each time.

const ROWS = 600;
/** Each of these adds its amount to the rent.
 * @type {Record<string, Record<string, number>>} */
const EXTRAS = {
  town: { Ashby: 0, Brookfield: 90, Castleton: 260, Dunmore: -110, Eastwick: 150 },
  state: { "Newly renovated": 140, "Well kept": 30, Cosy: 0, Dated: -110 },
  view: { "a lake view": 190, "a garden": 80, "a balcony": 50, "a shared yard": 0 },
  place: {
    "near the station": 60,
    "in a quiet lane": 40,
    "on a busy road": -80,
    "by the school": 0,
  },
};

export function sampleFile() {
  let seed = 7;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const lines = ["rooms,area,town,listed,description,rent"];
  while (lines.length <= ROWS) {
    const extras = Object.values(EXTRAS).map((amounts) => {
      const entries = Object.entries(amounts);
      return entries[Math.floor(random() * entries.length)];
    });
    const [town, state, view, place] = extras.map(([words]) => words);
    const rooms = 1 + Math.floor(5 * random());
    const area = Math.round(14 + rooms * (16 + 12 * random()));
    const day = Math.floor(730 * random());
    const listed = new Date(Date.UTC(2024, 0, 1 + day)).toISOString().slice(0, 10);
    const worth = extras.reduce((sum, [, amount]) => sum + amount, 300 + 8 * area + day / 8);
    const rent = 5 * Math.round((worth * (0.92 + 0.16 * random())) / 5);
    lines.push([rooms, area, town, listed, `${state} flat with ${view} ${place}`, rent].join());
  }
  return new File([`${lines.join("\n")}\n`], "flats.csv", { type: "text/csv" });
}
