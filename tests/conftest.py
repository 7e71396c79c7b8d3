pytest_plugins = [
    "tests.support.sandbox",
    "tests.support.browser",
    "tests.support.demo",
    "tests.support.portal",
    "tests.support.shop",
]
