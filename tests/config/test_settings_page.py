from scripts.write_settings_page import PAGE, page


def test_the_settings_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run .venv/bin/python scripts/write_settings_page.py"
