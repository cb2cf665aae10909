// Reads a librechat.yaml as JSON, and prints what LibreChat's schema rejects or silently drops.
import { readFileSync } from "node:fs";
import { configSchema } from "librechat-data-provider";

const given = JSON.parse(readFileSync(0, "utf8"));
const parsed = configSchema.strict().safeParse(given);
const dropped = (before, after, path) =>
  typeof before !== "object"
    ? before === after ? [] : [path]
    : Object.keys(before).flatMap((key) => dropped(before[key], after?.[key], `${path}.${key}`));
console.log(JSON.stringify(parsed.success ? dropped(given, parsed.data, "") : parsed.error.issues.map((issue) => issue.path.join("."))));
