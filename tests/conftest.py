pytest_plugins = [
    "tests.support.schedule",
    "tests.support.sandbox",
    "tests.support.browser",
    "tests.support.databases",
    "tests.support.portal",
    "tests.support.demo",
    "tests.support.shop",
    "tests.support.drift",
    "tests.support.argocd",
    "tests.support.watch",
]
