# The demo's scripted stand-in for a coding agent: it makes one fixed edit, and calls no model.
set -e
cat > /dev/null
cat > bill.js <<'JS'
/** Splits an amount of cents between people, as evenly as whole cents allow. */
export function splitBill(cents, people) {
  const share = Math.floor(cents / people);
  const leftOver = cents % people;
  return Array.from({ length: people }, (_, person) => (person < leftOver ? share + 1 : share));
}
JS
echo "Scripted stand-in: I rounded each share down in bill.js, and handed out the cents that are left one by one."
