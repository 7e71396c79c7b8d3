from app.operations import doubts, recovery, reflecting, retention, sweeper
from app.operations import forecast as forecasts
from jobs import job

forecast = job(forecasts.make)
reflect = job(reflecting.reflect_waiting)
recover = job(recovery.recover)
look_again = job(doubts.look_again)
clear_old_plans = job(retention.clear_old)
sweep = job(sweeper.sweep)
notice_stale_plans = job(sweeper.notice_stale_plans)
watch_proposals = job(sweeper.watch_proposals)
look_for_merges = job(sweeper.look_for_merges)
