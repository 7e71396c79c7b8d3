from app.drift import schedule
from jobs import job

read_next = job(schedule.read_next)
