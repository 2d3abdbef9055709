"""A small made-up log in the Duke fork's format. Its clock passes midnight."""

HEADER = "01/02/2015 23:58:00:5  Time / Invoker / Type / vIdx / log / Mouse X / Mouse Y"
PLAY = [
    ("23:59:50:80", 1, 104, 2, "right", -1, -1),
    ("23:59:51:0", 1, 22, 2, "begin", -1, -1),
    ("23:59:52:4", 0, 54, 2, "threat", 30, 40),
    ("23:59:52:5", 1, 26, 2, "goal; target[F]", 200, 50),
    ("23:59:55:0", 0, 51, 2, "near", 30, 40),
    ("00:00:01:0", 0, 53, 3, "at Target[B]", 60, 300),
    ("00:00:02:0", 0, 32, -1, "Target[B] red", 60, 300),
    ("00:00:02:1", 0, 54, 3, "threat", 90, 350),
    ("00:00:02:2", 1, 23, 3, "target[D]", 150, 400),
    ("00:00:02:3", 0, 21, 3, "target[D]", -1, -1),
    ("00:00:02:4", 1, 41, 3, "designated", -1, -1),
    ("00:00:05:0", 1, 101, 1, "tab", -1, -1),
    ("00:00:06:0", 1, 42, 1, "Target[A]", -1, -1),
    ("00:00:16:0", 1, 43, 1, "right", -1, -1),
    ("00:00:17:0", 1, 102, -1, "all", -1, -1),
]
END = ("00:07:40:80", 0, 92, -1, "End. user=null. scenario=4. total_damage=3", -1, -1)
AFTER_END = ("00:07:41:0", 1, 43, 4, "right", -1, -1)


def log_text(lines=(*PLAY, END, AFTER_END), header=HEADER):
    rows = [",     ".join(map(str, line[:-1])) + f",{line[-1]}" for line in lines]
    return "\r\n".join([header, *rows, ""])


def write_log(path, text=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((text or log_text()).encode())
    return path
