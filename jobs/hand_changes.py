from app.hand_changes import records
from app.hand_changes.watcher import Watcher
from jobs import job

_watcher = Watcher()

# Each worker calls these two itself, since its streams live in its own process.
keep_watching = job(_watcher.tick)
stop_watching = job(_watcher.close)

forget_old = job(records.forget_old)
