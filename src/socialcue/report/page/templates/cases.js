// The page's cases: first the failures, then the calls that went well.
// Each column holds indexes into `values`, and so does each list among the values.
const { columns, values, clips, failureCount } = JSON.parse(document.getElementById("failure-data").textContent);
const unpack = (index) => (Array.isArray(values[index]) ? values[index].map(unpack) : values[index]);
const caseAt = (row) => ({ row, ...Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, unpack(column[row])])) });

const faultless = document.querySelector("#faultless details");
const listFaultless = () =>
  faultless.querySelector(".cases").append(...columns.id.slice(failureCount).map((_, row) => card(caseAt(failureCount + row))));
faultless?.addEventListener("toggle", listFaultless, { once: true });
