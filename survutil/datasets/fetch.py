"""Download the original data. No other part of the package uses the network."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pooch
import requests
from tqdm import tqdm

from survutil.datasets import nhanes, store
from survutil.errors import InputError
from survutil.folders import data_folder

WORKBOOK_URL = "https://api.gdc.cancer.gov/data/1b5f413e-a8d1-4d10-92eb-7c4ae739ed81"
NHANES_URL = "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/{year}/DataFiles/{name}"


class Download(NamedTuple):
    """A file to bring. `check` raises a `ValueError` that says why a copy is bad."""

    url: str
    path: Path
    check: Callable[[Path], object]


def fetch(workbook_url: str = WORKBOOK_URL, nhanes_url: str = NHANES_URL) -> None:
    """Bring the files that the data folder lacks. Those it has are checked, never replaced."""
    downloads = _downloads(workbook_url, nhanes_url)
    lacking = sum(not download.path.exists() for download in downloads)
    pooch.get_logger().setLevel("WARNING")
    failures: dict[Download, str] = {}
    unreachable: set[str] = set()
    for download in tqdm(downloads, desc="Fetching", unit="file", disable=not lacking):
        reason = _fault(download) if download.path.exists() else _attempt(download, unreachable)
        if reason:
            failures[download] = reason
    if failures:
        raise InputError(_advice(failures, len(downloads)))
    print(f"All {len(downloads)} files are in {data_folder()} ({lacking} fetched now).")


def _downloads(workbook_url: str, nhanes_url: str) -> list[Download]:
    downloads = [Download(workbook_url, store.workbook_file(), store.check_workbook)]
    for cycle, year in store.NHANES_CYCLES.items():
        for part in store.NHANES_PARTS:
            path = store.nhanes_file(part, cycle)
            check = partial(nhanes.read_part, part=part, cycle=cycle)
            downloads.append(Download(nhanes_url.format(year=year, name=path.name), path, check))
    return downloads


def _fault(download: Download) -> str | None:
    try:
        download.check(download.path)
    except (OSError, ValueError) as error:
        return f"The copy in the folder must be removed, as {error}"
    return None


def _attempt(download: Download, unreachable: set[str]) -> str | None:
    """Why the download failed, or None. A server that did not answer is not waited for again."""
    server = urlsplit(download.url).netloc
    if server in unreachable:
        return f"{server} could not be reached"
    try:
        _retrieve(download)
    except (requests.ConnectionError, requests.Timeout):
        unreachable.add(server)
        return f"{server} could not be reached"
    except requests.HTTPError as error:
        return f"The server answered with error {getattr(error.response, 'status_code', error)}"
    except requests.RequestException:
        return "The download was cut short"
    except ValueError as error:
        return f"What arrived was refused, as {error}"
    except OSError:
        raise InputError(
            f"Cannot write to {download.path.parent}: it is read-only or full. "
            "Set SURVUTIL_DATA to a folder that you can write to."
        ) from None
    return None


def _retrieve(download: Download) -> None:
    """pooch writes to a temporary file, and gives it its name only if the check passes."""

    def download_and_check(url: str, temporary: str, _: object) -> None:
        pooch.HTTPDownloader(chunk_size=1 << 16)(url, temporary, None)
        download.check(Path(temporary))

    path = download.path
    pooch.retrieve(download.url, None, path.name, path.parent, downloader=download_and_check)


def _advice(failures: dict[Download, str], total: int) -> str:
    lines = [f"{len(failures)} of the {total} files are not ready."]
    for reason in dict.fromkeys(failures.values()):
        lines.append(f"{reason}:")
        lines += [
            f"  {download.path.relative_to(data_folder())}  {download.url}"
            for download in failures
            if failures[download] == reason
        ]
    lines.append(
        "Run `survutil fetch` again, or download them another way and drop them under these "
        f"names into {data_folder()} (SURVUTIL_DATA)."
    )
    return "\n".join(lines)
