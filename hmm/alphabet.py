"""The 19 symbols of table 1 in Boussemart et al. (2011)."""

FAMILIES = ("uuv", "male", "hale")
MODES = ("select_sidebar", "select_map", "waypoint_edit", "waypoint_add_delete", "goal", "engage")
SYMBOLS = ("all.select_sidebar", *(f"{kind}.{mode}" for kind in FAMILIES for mode in MODES))
SYMBOL_INDEX = {symbol: index for index, symbol in enumerate(SYMBOLS)}
