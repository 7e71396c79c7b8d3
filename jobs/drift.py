from app.drift import schedule
from jobs import job

read_next = job(schedule.read_next)
read_soon = job(schedule.read_soon)
