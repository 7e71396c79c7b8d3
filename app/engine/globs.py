"""Path patterns as Argo CD reads them. The library is imported late, so that `yeke reflect` starts quickly."""


def matches(pattern: str, path: str) -> bool:
    """Returns whether a directory's include or exclude pattern fits. Its `*` also crosses folders."""
    from wcmatch import fnmatch

    return bool(pattern) and fnmatch.fnmatch(path, pattern, flags=fnmatch.BRACE | fnmatch.DOTMATCH | fnmatch.CASE)


def matches_by_folder(pattern: str, path: str) -> bool:
    """Returns whether a git generator's pattern fits. Only its `**` crosses folders."""
    from wcmatch import glob

    return glob.globmatch(path, pattern, flags=glob.BRACE | glob.DOTGLOB | glob.CASE | glob.GLOBSTAR)
