"""Trees as the text that Spark prints, which users' tools parse."""

from decimal import Decimal

from firesteel.algorithms.trees.forest import Forest


def java_double(value: float) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    exact = Decimal(repr(value))
    if not exact.is_finite():
        return str(exact)
    digits = "".join(map(str, exact.as_tuple().digits)).rstrip("0")
    return f"{'-' * (value < 0)}{digits[0]}.{digits[1:] or 0}E{exact.adjusted()}"


def describe_trees(forest: Forest, indent: int) -> list[str]:
    listing, categories = forest.listing, forest.nodes.categories
    splits = forest.nodes.splits[listing.nodes][
        ["feature", "arity", "first", "size", "threshold", "missing_left"]
    ]
    columns = (
        listing.trees,
        listing.ids,
        listing.depths,
        listing.rights,
        forest.predictions(listing.nodes),
        splits,
    )
    texts: list[list[str]] = [[] for _ in range(len(forest))]
    elses: dict[int, str] = {}  # by the right child that each stands above
    for tree, node, depth, right, prediction, split in zip(*(column.tolist() for column in columns)):
        lines, margin = texts[tree], " " * (indent + depth)
        lines.append(elses.pop(node, ""))
        if right < 0:
            lines.append(f"{margin}Predict: {java_double(prediction)}\n")
            continue
        feature, arity, first, size, threshold, missing_left = split
        if arity:
            members = ",".join(java_double(float(c)) for c in sorted(categories[first : first + size]))
            yes, no, operand = "in", "not in", f"{{{members}}}"
        else:
            yes, no, operand = "<=", ">", java_double(threshold)
        lines.append(f"{margin}If (feature {feature} {yes} {operand}{' or missing' * missing_left})\n")
        elses[right] = f"{margin}Else (feature {feature} {no} {operand})\n"
    return ["".join(lines) for lines in texts]
