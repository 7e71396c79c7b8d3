from app.operations import overrides, temporary
from app.operations.commit import reflecting
from app.operations.plan import forecast as forecasts
from app.operations.proposals import watching
from app.operations.recovery import interrupted, rechecks, retention, sweeper
from jobs import job

forecast = job(forecasts.make)
reflect = job(reflecting.reflect_waiting)
recover = job(interrupted.recover)
recheck = job(rechecks.recheck)
clear_old_plans = job(retention.clear_old)
sweep = job(sweeper.sweep)
notice_stale_plans = job(sweeper.notice_stale_plans)
watch_proposals = job(watching.watch_all)
look_for_merges = job(watching.look_at)
enqueue_expired = job(temporary.enqueue_expired)
expire = job(temporary.expire)
look_up_overrides = job(overrides.look_up)
