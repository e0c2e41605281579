<?xml version='1.0' encoding='utf-8'?>
<labels xmlns="http://mulan.sourceforge.net/labels">
  <label name="label1" />
  <label name="label2" />
  <label name="label3" />
</labels>
