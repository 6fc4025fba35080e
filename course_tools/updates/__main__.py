"""Update the clone that holds this package. `python start.py update` runs this."""

import sys
from pathlib import Path

from .clone import update_clone

try:
    news = "\n".join(update_clone(Path(__file__).resolve().parents[2]))
except (ValueError, OSError) as error:
    print(f"update: {error}", file=sys.stderr)
    sys.exit(2)
except KeyboardInterrupt:
    sys.exit(130)
encoding = sys.stdout.encoding  # redirected output on Windows may lack a letter of a file's name
print(news.encode(encoding, "backslashreplace").decode(encoding))
