from app.operations import applying, reflecting, sweeper
from app.operations import forecast as forecasts
from jobs import job

forecast = job(forecasts.make)
reflect = job(reflecting.reflect_waiting)
recover = job(applying.recover)
sweep = job(sweeper.sweep)
notice_stale_plans = job(sweeper.notice_stale_plans)
watch_proposals = job(sweeper.watch_proposals)
look_for_merges = job(sweeper.look_for_merges)
