"""A dataset's metrics as Markdown tables."""

import pandas as pd

TITLES = {
    "shd": "SHD",
    "class_shd": "Class SHD",
    "f1": "F1",
    "d_top": "Arrows against the order (D_top)",
    "paper_shd": "SHD, the paper's convention",
    "paper_f1": "F1, the paper's convention",
    "claim_precision": "Causal claims that are right",
    "claim_recall": "True arrows that are claimed",
    "brier": "Brier score of the arrows",
    "seconds": "Seconds",
}
_SHARES = ("f1", "paper_f1", "claim_precision", "claim_recall")


def metric_table(rows: pd.DataFrame, column: str, reported: pd.DataFrame | None) -> str:
    """Means by size, with the published values in brackets, and their total over the sizes.

    If values are published, the total covers just their sizes.
    """
    means = rows.pivot_table(column, "variant", "variables", sort=False).sort_index(axis=1)
    theirs = pd.DataFrame(index=means.index, columns=means.columns, dtype=float)
    sizes, total = means.columns, "mean" if column in _SHARES else "sum"
    if reported is not None:
        sizes = sizes.intersection(reported.variables.unique())
        if column in reported:
            methods = rows.groupby("variant").method.first()[means.index]
            stated = reported.pivot(index="method", columns="variables", values=column)
            theirs[:] = stated.reindex(index=methods, columns=means.columns).to_numpy()
    header = ["method", *(f"d={size}" for size in means.columns)]
    if len(sizes) > 1:
        header.append(total if len(sizes) == means.shape[1] else f"{total} to d={sizes.max()}")
        for table in (means, theirs):
            table[total] = table[sizes].agg(total, axis=1, skipna=False)
    digits = 2 if column in _SHARES else 1

    def cell(mean: float, published: float) -> str:
        beside = "" if pd.isna(published) else f" ({published:.{digits}f})"
        return "" if pd.isna(mean) else f"{mean:.{digits}f}{beside}"

    lines = [header, ["---"] * len(header)]
    lines += [[name, *map(cell, means.loc[name], theirs.loc[name])] for name in means.index]
    return f"## {TITLES[column]}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
