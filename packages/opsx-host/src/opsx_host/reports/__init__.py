"""Looking back: what `opsx calibrate` and `opsx report` gather from the ledger."""

from opsx_host.reports._calibration import calibration_of
from opsx_host.reports._page import page_of
from opsx_host.reports._page_file import page_path, save_page

__all__ = ["calibration_of", "page_of", "page_path", "save_page"]
