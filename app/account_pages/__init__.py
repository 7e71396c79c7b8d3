"""The pages and API of `app.accounts`. They are apart from it because `app.web` needs accounts to check access."""
